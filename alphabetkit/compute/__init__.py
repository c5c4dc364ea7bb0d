"""Compiling, vectors and threads: what a plugin needs to be as fast as the built-ins."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
