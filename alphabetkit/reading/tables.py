"""Delimited text as people save it: any usual delimiter, with or without a title and a header."""

import csv
import logging
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from alphabetkit.arrays import Array
from alphabetkit.errors import InputError
from alphabetkit.reading.text import lines_of

_log = logging.getLogger(__name__)
_DELIMITERS = "\t;,| "
_SAMPLE_LINES = 200
_BATCH_ROWS, _WIDEST = 2**16, 1000
_NO_CELLS = re.compile(r'[\s,;|"]*$|\s*"?#|"?sep=.')
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+([eE][+-]?\d+)?")

Row = tuple[int, list[str]]  # a line number, and the cells


@dataclass(frozen=True)
class Table:
    """The wanted columns of some rows of a file. ``table["name"]`` is one of them, as a list of stripped cells.

    Attributes:
        path: The file, for messages.
        columns: Arrow strings, which stay compact for millions of rows.
        lines: ``(rows,)`` the line of the file that each row ends on, from 1.
    """

    path: str
    columns: pa.Table
    lines: Array

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, name: str) -> list[str]:
        return self.columns[name].to_pylist()

    def error(self, row: int, message: str) -> InputError:
        """An error that names the file and the line of this row."""
        return InputError(f"{self.path}, line {self.lines[row]}: {message}")

    def numbers(self, name: str) -> Array:
        """A column as float64. A decimal comma is read, unless it could as well separate thousands."""
        try:
            return self.columns[name].cast(pa.float64()).to_numpy()
        except pa.ArrowInvalid:
            cells = self[name]
        decimal = any(
            _DECIMAL_COMMA.fullmatch(c) and not re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", c) for c in cells
        )
        values = np.empty(len(cells))
        for row, cell in enumerate(cells):
            try:
                values[row] = float((cell.replace(",", ".") if decimal else cell).replace("−", "-"))
            except ValueError:
                raise self.error(row, f"expected a number such as 1234.5 as {name}, got '{cell}'") from None
        return values


def read_table(
    path: str | os.PathLike[str],
    columns: Mapping[str, Sequence[str]],
    *,
    is_data: Callable[[Mapping[str, str]], bool] = lambda row: True,
    positions: Mapping[str, int] | None = None,
) -> Table:
    """All of ``read_batches`` as one table."""
    batches = list(read_batches(path, columns, is_data=is_data, positions=positions))
    lines = np.concatenate([batch.lines for batch in batches])
    return Table(str(path), pa.concat_tables(batch.columns for batch in batches), lines)


def read_batches(
    path: str | os.PathLike[str],
    columns: Mapping[str, Sequence[str]],
    *,
    is_data: Callable[[Mapping[str, str]], bool] = lambda row: True,
    positions: Mapping[str, int] | None = None,
) -> Iterator[Table]:
    """Stream some columns of a table separated by tabs, semicolons, commas, bars or spaces.

    Blank rows and ``#`` comments are skipped. So are title rows and a header, which are whatever comes before
    the first row of data. No later row is dropped: one that lacks a column is an error.

    Args:
        columns: Each wanted column, with the other headings that it goes by. Case and punctuation are ignored.
        is_data: Whether a row, given as ``{column: cell}``, is data. Asked only where no header was recognised, until
            it first says yes.
        positions: Where each column is, from 0, if no header names them. By default, in the order of ``columns``.
    """
    places = dict(positions or {name: place for place, name in enumerate(columns)})
    headings = {name: {_plain(heading) for heading in (name, *others)} for name, others in columns.items()}
    rows = _rows(path)
    header, title, first = None, None, None
    for line, cells in islice(rows, _SAMPLE_LINES):
        first = first or " ".join(cells)[:80]
        row = {name: cells[place].strip() for name, place in places.items() if place < len(cells)}
        if named := _header_places(cells, headings, places):
            places, header, title = named, cells, None
        elif _is_comment(cells):
            continue
        elif len(row) == len(places) and (header or (all(row.values()) and is_data(row))):
            if title:
                _log.info("%s: lines before %d are taken for a title or header: %s", path, line, title[:80])
            return _batches(str(path), chain([(line, cells)], rows), places, header)
        else:
            title = " ".join(cells)
    found = f"it starts with {first!r}" if first else "it is empty"
    raise InputError(f"{path}: expected rows of {', '.join(columns)}, and found none; {found}")


def first_rows(path: str | os.PathLike[str]) -> list[list[str]]:
    """The cells of the rows at the top of a table, for a caller that must choose its columns by them."""
    if Path(path).is_fifo():
        raise InputError(f"{path}: this table is read twice, which a pipe cannot be; save it as a file")
    return [cells[:_WIDEST] for _, cells in islice(_rows(path), _SAMPLE_LINES)]


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def _is_comment(cells: list[str]) -> bool:
    return cells[0].lstrip().startswith("#")


def _header_places(
    cells: list[str], headings: Mapping[str, set[str]], usual: Mapping[str, int]
) -> dict[str, int]:
    """Where the columns are if this row is a header, or else nothing."""
    plain = [_plain(cell) for cell in cells]
    places = {}
    for name, known in headings.items():
        matches = [place for place, heading in enumerate(plain) if heading in known]
        if matches:
            places[name] = plain.index(_plain(name)) if _plain(name) in plain else matches[0]
    lacking = [name for name in headings if name not in places]
    if not lacking:
        return places
    # With one heading unknown and one column left over, that is the one.
    spare = [place for place, heading in enumerate(plain) if heading and place not in places.values()]
    if places and len(lacking) == len(spare) == 1 and spare[0] != usual.get(lacking[0]):
        return {**places, lacking[0]: spare[0]}
    return {}


def _delimiter(lines: list[str]) -> str:
    """The first delimiter that most lines hold, else the one that the most do."""
    filled = islice((line for line in lines if not _NO_CELLS.match(line)), _SAMPLE_LINES)
    unquoted = [re.sub(r'"[^"]*"', "x", line).strip(" \n") for line in filled]
    counts = {mark: sum(mark in line for line in unquoted) for mark in _DELIMITERS}
    common = [mark for mark in counts if 2 * counts[mark] > len(unquoted)]
    return common[0] if common else max(counts, key=counts.__getitem__)


def _rows(path: str | os.PathLike[str]) -> Iterator[Row]:
    lines = lines_of(path)
    top = list(islice(lines, 10 * _SAMPLE_LINES))
    delimiter, lines = _delimiter(top), chain(top, lines)
    if delimiter == " ":
        lines = (re.sub(r"^# +", "#", line.replace("\t", " ").strip()) for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            if cells and (cells[0].strip() or "".join(cells).strip()):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(
            f"{path}, line {reader.line_num}: a quotation mark is out of place ({error})"
        ) from error


def _batches(
    path: str, rows: Iterator[Row], places: Mapping[str, int], header: list[str] | None
) -> Iterator[Table]:
    width = max(places.values()) + 1
    # Files joined end to end repeat their header.
    rows = ((line, cells) for line, cells in rows if cells != header and not _is_comment(cells))
    while True:
        lines: list[int] = []
        columns: dict[str, list[str]] = {name: [] for name in places}
        for line, cells in islice(rows, _BATCH_ROWS):
            if len(cells) < width:
                raise InputError(f"{path}, line {line}: expected {width} columns or more, got {len(cells)}")
            lines.append(line)
            for name, place in places.items():
                columns[name].append(cells[place].strip())
        if not lines:
            return
        yield Table(path, pa.table(columns), np.array(lines))
