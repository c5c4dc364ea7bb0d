"""Reading NCBI's taxonomy as it is published: nodes.dmp, names.dmp and merged.dmp."""

import os
import shutil
import tarfile
from array import array
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from alphabetkit.atomic import scratch_folder
from alphabetkit.errors import InputError
from alphabetkit.reading.entries import printable
from alphabetkit.reading.text import blaming, decompressing, lines_of
from alphabetkit.storage.taxonomy import Taxonomy, label_of

FILES = ("nodes.dmp", "names.dmp", "merged.dmp")


def read_taxdump(path: str | os.PathLike[str]) -> Taxonomy:
    """From ``taxdump.tar.gz``, or the folder that it was unpacked in."""
    if Path(path).is_dir():
        return read_dump_files(os.path.join(path, ""), str(path))  # noqa: PTH118 (it ends in a slash)
    with scratch_folder() as folder:
        with (
            blaming(path, "expected NCBI's taxdump.tar.gz, whole, or a folder of its files"),
            decompressing(path) as stream,
            tarfile.open(fileobj=stream, mode="r|") as archive,
        ):
            for member in archive:
                name = Path(member.name).name
                if name in FILES and member.isfile() and (contents := archive.extractfile(member)):
                    with (folder / name).open("wb") as copy:
                        shutil.copyfileobj(contents, copy)
        return read_dump_files(f"{folder}/", str(path))


def read_dump_files(prefix: str, origin: str) -> Taxonomy:
    """From the files whose names are these after ``prefix``. merged.dmp may be absent."""
    nodes, names, merged = (Path(prefix + name) for name in FILES)
    if not (nodes.exists() and names.exists()):
        raise InputError(f"{origin}: expected NCBI's taxonomy, with nodes.dmp and names.dmp")
    # Millions of taxa, so no Python object is kept for each.
    tree, named, text, ranks = array("i"), array("i"), bytearray(), dict[str, int]()
    with blaming(origin, "not NCBI's taxonomy, or damaged"):
        for taxon, parent, rank, *_ in _rows(nodes):
            tree.extend((int(taxon), int(parent), ranks.setdefault(rank, len(ranks))))
        for old, new in _rows(merged) if merged.exists() else ():
            tree.extend((int(old), int(new), -1))
        for taxon, name, _, kind in _rows(names):
            if kind == "scientific name":
                start = len(text)
                text += printable(name).encode()
                named.extend((int(taxon), start, len(text)))
    (taxa, parents, kinds), (owners, starts, stops) = _columns(tree), _columns(named)
    if not ranks or len(np.setdiff1d(taxa[kinds >= 0], owners)) or len(np.setdiff1d(parents, taxa)):
        raise InputError(f"{origin}: the taxonomy is cut off; expected a parent and a name for every taxon")
    rank_names = list(ranks)

    def label(place: int) -> str:
        if kinds[place] < 0:
            return ""
        own = owners.searchsorted(taxa[place])
        return label_of(rank_names[kinds[place]], text[starts[own] : stops[own]].decode())

    return Taxonomy(taxa, parents, label)


def _rows(path: Path) -> Iterator[list[str]]:
    return (line.rstrip().removesuffix("\t|").split("\t|\t", 3) for line in lines_of(path) if line.strip())


def _columns(triples: "array[int]") -> np.ndarray:
    """``(3, rows)``, in the order of the first."""
    rows = np.array(triples, np.int32).reshape(-1, 3)
    return rows[np.argsort(rows[:, 0], kind="stable")].T.copy()
