"""An output's suffix decides its form. Workers make the pieces, and one process writes them in order."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from alphabetkit.atomic import Output, suffix_of, writing_to
from alphabetkit.errors import InputError
from alphabetkit.output import writing
from alphabetkit.output.a3m import as_a3m
from alphabetkit.output.columns import COLUMNS, column_names
from alphabetkit.output.writing import Field
from alphabetkit.searching.hits import Hits

if TYPE_CHECKING:
    import pyarrow as pa

ARROW, TSV, CSV, PARQUET, PAGE, A3M = "arrow", ".tsv", ".csv", ".parquet", ".html", ".a3m"
_SUFFIXES = {CSV: CSV, PARQUET: PARQUET, PAGE: PAGE, ".htm": PAGE, A3M: A3M}  # any other gives TSV
_PROMISING_MORE = (
    ".xlsx",
    ".xls",
    ".json",
    ".sam",
    ".feather",
    ".pdb",
    ".cif",
    ".zip",
    ".bz2",
    ".xz",
    ".zst",
)


@dataclass(frozen=True)
class Form:
    """How some columns are to be written. ``ARROW`` is for a table that is returned instead."""

    kind: str
    names: tuple[str, ...]
    styles: tuple[str, ...]
    header: bool

    @classmethod
    def of(
        cls,
        output: Output | None,
        columns: str | Sequence[str],
        header: bool | None = None,
        own: Mapping[str, str] | None = None,
    ) -> "Form":
        """By default only CSV has a header. ``own`` are the styles of columns whose values the caller will give."""
        suffix, own = suffix_of(output), own or {}
        if (
            suffix in _PROMISING_MORE
            or (suffix == A3M and own)
            or str(output).lower().endswith(".parquet.gz")
        ):
            raise InputError(
                f"{output}: expected a name that ends in .tsv, .m8, .csv or .html, with or without .gz, or in .parquet"
            )
        kind = ARROW if output is None else _SUFFIXES.get(suffix, TSV)
        names = column_names(columns, list(own))
        styles = [own.get(name) or COLUMNS[name].style for name in names]
        return cls(kind, tuple(names), tuple(styles), kind == CSV if header is None else header)

    def piece(self, hits: Hits, given: Sequence[Field] = ()) -> Any:
        """Of all the hits of some queries."""
        if self.kind == A3M:
            return as_a3m(hits)
        if self.kind == PAGE:
            from alphabetkit.output import page

            names = [name for name in self.names if name in COLUMNS]
            return page.as_piece(hits, names, {field.name: list(field.values) for field in given})
        own = {field.name: field for field in given}
        return self.piece_of([own.get(name) or writing.field_of(hits, name) for name in self.names])

    def piece_of(self, fields: Sequence[Field]) -> Any:
        """Of rows that are not ``Hits``."""
        if self.kind == PAGE:
            from alphabetkit.output import page

            return page.table_piece(writing.batch_of(fields))
        if self.kind in (ARROW, PARQUET):
            return writing.batch_of(fields)
        return writing.delimited(fields, self.kind == CSV)

    def write(self, pieces: Iterable[Any], output: Output | None) -> "pa.Table | None":
        if output is None:
            import pyarrow as pa

            return pa.Table.from_batches(pieces, self._schema())
        with writing_to(output) as stream:
            if self.kind == PARQUET:
                writing.write_parquet(self._schema(), pieces, stream)
            elif self.kind == PAGE:
                from alphabetkit.output import page

                page.write_page(pieces, stream)
            else:
                header = ("," if self.kind == CSV else "\t").join(self.names) + "\n"
                writing.write_text(header.encode() * (self.header and self.kind != A3M), pieces, stream)
        return None

    def _schema(self) -> "pa.Schema":
        return writing.batch_of(
            [Field(*each, []) for each in zip(self.names, self.styles, strict=True)]
        ).schema
