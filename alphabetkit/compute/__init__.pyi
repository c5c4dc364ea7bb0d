from . import simd as simd
from .jit import compiled as compiled
from .jit import inlined as inlined
from .network import dense_layer as dense_layer
from .network import nearest_centre as nearest_centre
from .threads import ordered_map as ordered_map
from .threads import thread_count as thread_count
