"""mmCIF's table of atoms as nearly all programs write it, a row to a line, split with NumPy.

A general parser makes an object of every value, which takes several times as long and ten times the file's size.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.reading.text import stretches

# Gives some rows of a column, by its lower-case name, as byte strings or numbers; None where the table lacks it.
Table = Callable[[str, Array | slice], Array | None]

_TAG = b"\n_atom_site."
_HEADER = re.compile(rb"\nloop_ *\n((?:_atom_site\.\w+ *\n)+)")
_LAST_ROW = re.compile(rb"\n(?![AH\d])")
_SEQUEL = re.compile(
    rb"(\s*+#[^\n]*)*+\s*+(_|loop_|data_|\Z)"
)  # comments, and then something other than rows
_LONGEST = 32  # in bytes
_MASKS = (np.tri(_LONGEST + 1, _LONGEST, -1, np.uint8) * 255).view("<u8")  # row n keeps the first n bytes


class NotPlain(Exception):
    """The file needs a general parser, which also says what may be wrong with it."""


def plain_tables(data: bytes) -> tuple[Iterator[Table], bytes]:
    """The only table of atoms, in stretches of rows, and the text around it. Raises ``NotPlain`` at any point."""
    first = data.find(_TAG)
    header = _HEADER.search(data, max(0, first - 100), first + 2**14)
    end = header and header.start(1) == first + 1 and _LAST_ROW.search(data, header.end())
    if not (header and end and _SEQUEL.match(data, end.start())) or data.find(_TAG, end.start()) >= 0:
        raise NotPlain
    tags = header[1].decode().lower().replace("_atom_site.", "").split()
    columns = {tag: place for place, tag in reversed(list(enumerate(tags)))}
    texts = (b"".join((b"\n", rows, bytes(_LONGEST))) for rows in stretches(data, header.end(), end.end()))
    tables = (partial(_column, text, columns, *_split(text, len(tags))) for text in texts)
    return tables, data[:first] + data[end.end() :]


def _split(text: bytes, columns: int) -> tuple[Array, Array]:
    """``(rows, columns)``: each value's first byte and its length. The text starts with a line end."""
    codes = np.frombuffer(text, np.uint8)
    filled = codes > 32
    edges = (filled[1:] != filled[:-1]).nonzero()[0]
    line_ends = (codes == 10).nonzero()[0]
    if len(edges) != 2 * columns * (len(line_ends) - 1) or not len(edges):
        raise NotPlain
    starts, lengths = edges[::2] + 1, edges[1::2] - edges[::2]
    if (edges[:: 2 * columns] != line_ends[:-1]).any() or lengths.max() > _LONGEST or b"#" in text:
        raise NotPlain
    if b'"' in text or b"'" in text:
        first = codes[starts]
        quoted = ((first == ord('"')) | (first == ord("'"))).nonzero()[0]
        if ((codes[starts[quoted] + lengths[quoted] - 1] != first[quoted]) | (lengths[quoted] < 2)).any():
            raise NotPlain  # a value has a space in it
        starts[quoted] += 1
        lengths[quoted] -= 2
    return starts.reshape(-1, columns), lengths.reshape(-1, columns)


def _column(
    text: bytes, columns: dict[str, int], starts: Array, lengths: Array, name: str, rows: Array | slice
) -> Array | None:
    if (place := columns.get(name)) is None:
        return None
    starts, lengths = starts[:, place][rows], lengths[:, place][rows]
    words = max(1, -(-int(lengths.max(initial=0)) // 8))
    # A view with one item at every byte, so that indexing copies each value and what follows it.
    values = np.ndarray(len(text) - _LONGEST, f"V{8 * words}", text, strides=(1,))[starts]
    return (values.view("<u8") & _MASKS[:, :words].take(lengths, axis=0).ravel()).view(f"S{8 * words}")
