"""What alphabets are made from: frames, torsions and neighbourhoods, for a whole batch of chains at once."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
