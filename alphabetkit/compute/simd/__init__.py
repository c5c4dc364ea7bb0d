"""A vector type for numba. LLVM splits it where registers are narrower, so one kernel serves
AVX-512, AVX2 and NEON.

These functions exist only inside compiled code. An array gives the element type, and is indexed flat with no
bounds check. On vectors ``+`` and ``-`` saturate for integers; ``*`` and ``/`` are for floats; comparisons give
masks, which ``&`` and ``|`` join.

``Vector``, ``address``, ``call_llvm`` and ``shuffle`` are for the core's own primitives, and are no part of the public
API.
"""

from .byte_distances import add_distances as add_distances
from .byte_distances import as_floats as as_floats
from .byte_distances import column as column
from .byte_distances import prefetch as prefetch
from .memory import BYTES as BYTES
from .memory import aligned_empty as aligned_empty
from .operations import distance as distance
from .operations import lanes as lanes
from .operations import load as load
from .operations import load_wide as load_wide
from .operations import maximum as maximum
from .operations import minimum as minimum
from .operations import multiply_add as multiply_add
from .operations import select as select
from .operations import splat as splat
from .operations import sqrt as sqrt
from .operations import store as store
from .operations import store_rounded as store_rounded
from .operations import total as total
from .operations import trailing_zeros as trailing_zeros
from .operations import wrapping_sum as wrapping_sum
from .vector import Vector as Vector
from .vector import address as address
from .vector import call_llvm as call_llvm
from .vector import lane_count as lane_count
from .vector import shuffle as shuffle
