import sys
from typing import Annotated

import typer

import alphabetkit as ak
from alphabetkit.cli.database_options import DatabaseName
from alphabetkit.cli.options import HitsOutput


def entries(
    database: DatabaseName,
    output: HitsOutput = None,
    header: Annotated[bool, typer.Option("--header", help="Start with the columns' names.")] = False,
) -> None:
    """List a database's entries.

    The columns are name, length, file, taxid, taxname and description.
    """
    from alphabetkit.building.managing import ENTRY_COLUMNS, entry_columns
    from alphabetkit.output.columns import INTEGER, TEXT
    from alphabetkit.output.forms import Form
    from alphabetkit.output.writing import Field
    from alphabetkit.storage.guard import check_output

    check_output(output, [database])
    styles = {name: TEXT if kind is str else INTEGER for name, kind in ENTRY_COLUMNS.items()}
    form = Form.of(output or sys.stdout.buffer, list(styles), header or None, styles)
    shards = entry_columns(ak.open_database(database))
    pieces = (form.piece_of([Field(name, styles[name], each[name]) for name in styles]) for each in shards)
    form.write(pieces, output or sys.stdout.buffer)
