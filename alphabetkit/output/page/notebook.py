"""Pages in a notebook."""

import html
import io
import os
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from alphabetkit.errors import InputError
from alphabetkit.output.alignment import Alignment
from alphabetkit.output.page.hits import pair_piece, table_piece, write_page


@dataclass(frozen=True, repr=False)
class Page:
    """An HTML page. As the value of a notebook's cell, it shows itself.

    Attributes:
        content: The bytes of its file.
    """

    content: bytes

    def _repr_html_(self) -> str:
        # The sandbox keeps the page and its viewer away from the notebook's server.
        return (
            '<iframe sandbox="allow-scripts" style="width: 100%; height: 760px; border: 0" '
            f'srcdoc="{html.escape(self.content.decode())}"></iframe>'
        )

    def __repr__(self) -> str:
        return f"<Page: {len(self.content):,} bytes of HTML>"


def show(result: pa.Table | Alignment | str | os.PathLike[str]) -> Page:
    """A page for a notebook: of a table of hits, of an alignment, or the one in a file that ``output`` named.

    A table gives what its columns hold: the hits along the query with ``qstart`` and ``qend``, and the alignments
    with ``qaln`` and ``taln`` too. An alignment and a file have the 3D view as well.

    >>> import alphabetkit as ak
    >>> chains = ak.load_dataset().chains
    >>> ak.show(ak.search(chains[0], chains)).content[:15]
    b'<!DOCTYPE html>'
    """
    if isinstance(result, str | os.PathLike):
        if Path(result).suffix.lower() != ".html":
            raise InputError(f"{result}: expected a page, whose name ends in .html")
        return Page(Path(result).read_bytes())
    if not isinstance(result, pa.Table | pa.RecordBatch | Alignment):
        raise InputError(
            f"show: expected a pyarrow Table, an Alignment or a path, got {type(result).__name__}"
        )
    stream = io.BytesIO()
    write_page([pair_piece(result) if isinstance(result, Alignment) else table_piece(result)], stream)
    return Page(stream.getvalue())
