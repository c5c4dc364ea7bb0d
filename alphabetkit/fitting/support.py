"""What a plugin's long ``fit`` needs from the core: a progress bar, and a plain error for a missing extra."""

from alphabetkit.errors import import_extra
from alphabetkit.progress import progress

__all__ = ["import_extra", "progress"]
