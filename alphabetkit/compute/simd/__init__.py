"""A 512-bit vector type for numba. LLVM splits it where registers are narrower, so one kernel serves
AVX-512, AVX2 and NEON.

These functions exist only inside compiled code. An array gives the element type, and is indexed flat with no
bounds check. On vectors ``+`` and ``-`` saturate for integers; ``*`` and ``/`` are for floats; comparisons give
masks, which ``&`` and ``|`` join.

Names are imported on first use, so that only compiling imports numba: write ``simd.load``, and do not import
``load`` itself. ``Vector``, ``address``, ``call_llvm`` and ``shuffle`` are for the core's own primitives, and are no
part of the public API.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
