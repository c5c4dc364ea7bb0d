"""What became of the files that were read: bad ones, others, twins and clashes of names."""

import logging
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from alphabetkit.chains import Chains
from alphabetkit.errors import InputError
from alphabetkit.reading.entries import NOT_A_STRUCTURE, NOT_CHOSEN, FileEntries, joined, printable
from alphabetkit.reading.formats import file_stem, twin_key

_log = logging.getLogger(__name__)
# Of one structure's files in several formats, the earliest of these is read.
_PREFERENCE = ("mmCIF", "BinaryCIF", "mmJSON", "PDB", "PQR", "Foldcomp")
_TWIN, _MORE_MODELS = "twin", "more models"
_PASSED_OVER = {
    NOT_A_STRUCTURE: "passed over files that are not structures",
    NOT_CHOSEN: "passed over files without the chains or models asked for",
    _TWIN: "passed over files whose twin in another format was read",
    _MORE_MODELS: "read only the first model of files that have more (--models all reads them)",
}


@dataclass
class Tally:
    """A count of files, in values that JSON can hold.

    Attributes:
        good: Those that gave chains.
        errors: The message of each bad one.
        passed: For each reason to pass a file over, how many were, and the first one's origin and message.
    """

    good: int = 0
    errors: list[str] = field(default_factory=list)
    passed: dict[str, tuple[int, str, str]] = field(default_factory=dict)

    def accepted(self, files: Iterable[FileEntries], strict: bool) -> list[FileEntries]:
        """Count these files, and give those that have chains and no better twin among them."""
        good = []
        for file in files:
            if file.names:
                good.append(file)
                if file.has_more_models:
                    self._pass(_MORE_MODELS, 1, file.origin, "")
            elif file.outcome:
                self._pass(file.outcome, 1, file.origin, file.error)
            elif strict:
                raise InputError(file.error)
            else:
                self.errors.append(file.error)
        self.good += len(good)
        dropped = self.redundant([(f.origin, f.outcome) for f in good], lambda place: joined([good[place]]))
        return [file for place, file in enumerate(good) if place not in dropped]

    def add(self, other: Tally) -> None:
        self.good += other.good
        self.errors += other.errors
        for reason, counted in other.passed.items():
            self._pass(reason, *counted)

    def redundant(self, files: Sequence[tuple[str, str]], chains_of: Callable[[int], Chains]) -> set[int]:
        """The places, among these ``(origin, format)``, of the files that were named twice or have a better twin.

        Twins are in one folder, with one name and a chain's sequence in common, but in different formats.
        """
        kept: dict[str, int] = {}
        dropped = set()
        for place, (origin, found) in enumerate(files):
            if (other := kept.setdefault(key := twin_key(origin), place)) == place:
                continue
            first, second = chains_of(other), chains_of(place)
            if files[other][0] == origin and np.array_equal(first.ca, second.ca):
                dropped.add(place)
            elif files[other][1] != found and {c.sequence for c in first} & {c.sequence for c in second}:
                kept[key], twin = sorted((other, place), key=lambda k: _PREFERENCE.index(files[k][1]))
                dropped.add(twin)
                self._pass(_TWIN, 1, files[twin][0], "")
        return dropped

    def report(self, inputs: Sequence[object]) -> None:
        """Say what was left out. Stop if that is everything."""
        unchosen, _, reason = self.passed.get(NOT_CHOSEN, (0, "", ""))
        failed, reason = len(self.errors) + unchosen, next(iter(self.errors), reason)
        if not self.good and failed == 1:
            raise InputError(reason)
        for error in self.errors:
            _log.warning("skipped %s", error)
        if not self.good and failed:
            raise InputError(f"none of the {failed} files gave a chain; {reason}")
        if not self.good:
            raise InputError(f"{', '.join(map(str, inputs[:3])) or 'no input'}: no structure files found")
        if self.errors:
            _log.warning("skipped %d of %d files as unreadable", len(self.errors), self.good + failed)
        for outcome, (count, origin, _) in self.passed.items():
            _log.info("%s: %d, such as %s", _PASSED_OVER[outcome], count, origin)

    def _pass(self, reason: str, count: int, origin: str, message: str) -> None:
        before, origin, message = self.passed.get(reason, (0, origin, message))
        self.passed[reason] = (before + count, origin, message)


def folder_prefixes(origins: Iterable[str], inputs: Iterable[str | os.PathLike[str]]) -> dict[str, str]:
    """What the names from each file start with, for those that need it.

    Files of one name in different folders of one of the ``inputs`` are told apart by their folders there.
    """
    namesakes = defaultdict(list)
    for origin in origins:
        namesakes[file_stem(origin)].append(origin)
    groups = [group for group in namesakes.values() if len(group) > 1]
    roots, prefixes = set(map(Path, inputs if groups else ())), dict[str, str]()
    for group in groups:
        folders: dict[Path, dict[str, str]] = defaultdict(dict)
        for origin in group:
            if root := min(roots.intersection(Path(origin).parents), default=None):
                parts = Path(origin).parent.relative_to(root).parts
                folders[root][origin] = printable("".join(f"{part}/" for part in parts))
        for found in folders.values():
            if len(set(found.values())) > 1:
                prefixes |= found
    if prefixes:
        _log.info(
            "%d files that share names are named by their folders, such as %s", len(prefixes), min(prefixes)
        )
    return prefixes


def refuse_clashes(entries: Iterable[tuple[str, str]]) -> None:
    """Stop if two of these ``(name, origin)`` have one name."""
    origins: dict[str, str] = {}
    for name, origin in entries:
        if name in origins:
            raise InputError(
                f"two entries are named '{name}', from {origins[name]} and from {origin}; rename one"
            )
        origins[name] = origin
