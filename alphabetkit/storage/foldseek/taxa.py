"""A Foldseek database's taxa: which each entry has, and their tree."""

import mmap
import struct
from pathlib import Path

import numpy as np

from alphabetkit.chains import MAX_TAXON
from alphabetkit.reading.entries import printable
from alphabetkit.storage.container import require
from alphabetkit.storage.foldseek.tables import AT_ONCE, Table, reading
from alphabetkit.storage.taxonomy import Taxonomy, label_of

# A binary mapping starts with these and a version, which gives the width of its keys.
_MAGIC, _KEYS = bytes([19, 0, 23, 12]), {1: "<u4", 2: "<i8"}
_TREE_VERSION, _TREE_HEAD, _TEXTS_HEAD = 2, struct.Struct("<iQi"), struct.Struct("<QII")
_NODE = np.dtype(
    [("place", "<i4"), ("taxon", "<i4"), ("parent", "<i4"), ("rank", "<u8"), ("name", "<u8")], align=True
)


def read_mapping(path: Path) -> Table:
    """Keys and their taxa, from text or from the binary form."""
    with reading(path):
        with path.open("rb") as file:
            head = file.read(len(_MAGIC) + 1)
        if head.startswith(_MAGIC):
            pairs = np.memmap(path, [("key", _KEYS[head[-1]]), ("taxon", "<u4")], "r", len(head))
            blocks = (pairs[first : first + AT_ONCE] for first in range(0, len(pairs), AT_ONCE))
            table = Table.of(path, ((block["key"], block["taxon"]) for block in blocks), 2)
        else:
            table = Table.read(path, (0, 1))
        require(table.columns[1].max(initial=0) <= MAX_TAXON, "a taxon is impossible")
        return table


def read_tree(path: Path) -> Taxonomy:
    """The file holds the nodes, the node of each id, tables for common ancestors, and the ranks' and names' texts."""
    with reading(path), path.open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        version, count, largest = _TREE_HEAD.unpack_from(data)
        require(version == _TREE_VERSION, f"expected a taxonomy of version {_TREE_VERSION}, found {version}")
        require(largest > 0, "it has no taxa")
        nodes = np.frombuffer(data, _NODE, count, _TREE_HEAD.size)
        places = np.frombuffer(data, "<i4", largest + 1, _TREE_HEAD.size + nodes.nbytes)
        texts, size, entries = _texts(data, _TREE_HEAD.size + nodes.nbytes + places.nbytes, count)
        starts = np.frombuffer(data, "<u4", entries, texts + size)
        taxa = np.flatnonzero(places >= 0)
        own = nodes["taxon"][places[taxa]]  # another, for an id that was merged into it
        parents = np.where(own == taxa, nodes["parent"][places[taxa]], own)

    def text(number: int) -> str:
        start = texts + int(starts[number])
        return printable(data[start : data.find(b"\0", start)].decode(errors="replace"))

    def label(place: int) -> str:
        with reading(path):
            node = nodes[places[taxa[place]]]
            return label_of(text(node["rank"]), text(node["name"])) if node["taxon"] == taxa[place] else ""

    return Taxonomy(taxa, parents, label)


def _texts(data: mmap.mmap, tables: int, count: int) -> tuple[int, int, int]:
    """Where the texts start, their bytes and their number.

    The width of the last table before them is a rough logarithm, so it is the one with which the file adds up.
    """
    for width in range((2 * count).bit_length() - 1, (2 * count).bit_length() + 2):
        start = tables + 4 * count * (5 + 2 * width) + _TEXTS_HEAD.size
        if start <= len(data):
            size, entries, _ = _TEXTS_HEAD.unpack_from(data, start - _TEXTS_HEAD.size)
            if start + size + 4 * entries == len(data):
                return start, size, entries
    raise ValueError("its size is not that of its contents")
