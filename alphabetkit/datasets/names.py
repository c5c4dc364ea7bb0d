"""Matching the names in a user's table to structures."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from alphabetkit.reading.formats import stem_of

MISSING = -1
_FOLDERS = re.compile(r".*[/\\]")
_CHAIN_AFTER_SUFFIX = re.compile(r"(.+\.\w+)(_\w+)")
_CHAIN = re.compile(r"_[A-Za-z]$")


class NameIndex:
    """Finds a structure by its name, also as other tools and spreadsheets write it: with its folder, its file's
    suffix, in another letter case, or with the chain of a file that has only one.

    Args:
        absent: Other structures that exist, and so must not be taken for one of ``names``.
    """

    def __init__(self, names: Sequence[str], absent: Iterable[str] = ()) -> None:
        self._exact = dict.fromkeys(absent, MISSING) | {name: index for index, name in enumerate(names)}
        counts = Counter(name.strip().casefold() for name in self._exact)
        self._caseless = {
            name.strip().casefold(): index if counts[name.strip().casefold()] == 1 else MISSING
            for name, index in self._exact.items()
        }

    def __contains__(self, name: str) -> bool:
        return self.find(name) != MISSING

    def is_exact(self, name: str) -> bool:
        return name in self._exact

    def find(self, name: str) -> int:
        """The structure's index, or ``MISSING``."""
        if name in self._exact:
            return self._exact[name]
        file = _FOLDERS.sub("", name)
        split = _CHAIN_AFTER_SUFFIX.fullmatch(file)
        stem = stem_of(split[1]) + split[2] if split else stem_of(file)
        for form in (name, stem, _CHAIN.sub("", stem)):
            if form in self._exact:
                return self._exact[form]
            if form.casefold() in self._caseless:
                return self._caseless[form.casefold()]
        return MISSING


def some(names: Sequence[str]) -> str:
    """The first few names, for a message."""
    more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
    return ", ".join(names[:3]) + more


def counted(names: Sequence[str]) -> str:
    """How many there are, and the first few."""
    return f"{len(names):,} ({some(names)})"
