"""The commands that make a database, look into one and change one."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

import alphabetkit as ak
from alphabetkit.atomic import refuse_overwriting
from alphabetkit.cli.options import ChainIds, HitsOutput, Inputs, Models, Scheduler, Strict, Threads

DatabaseName = Annotated[str, typer.Argument(help="A database, ours or Foldseek's.", metavar="DB")]
Names = Annotated[
    list[str] | None,
    typer.Argument(help="Entries' names. A file's name stands for all its chains.", metavar="NAME"),
]
NamesFile = Annotated[
    Path | None,
    typer.Option(
        "--names", help="A file with a name on each line, or a .csv or .tsv table with the column name."
    ),
]


def createdb(
    output: Annotated[Path, typer.Option("--output", "-o", help="The database to write.")],
    inputs: Annotated[
        list[str] | None,
        typer.Argument(
            help="Structure files, folders, archives, our databases or Foldseek's, or FASTA of amino acids.",
            metavar="INPUT",
        ),
    ] = None,
    alphabet: Annotated[
        list[str] | None,
        typer.Option(
            help="An alphabet to store, by name or model file. Repeatable.", show_default="those of default"
        ),
    ] = None,
    method: Annotated[
        str | None, typer.Option(help="Store the alphabets of this method or TOML file.")
    ] = None,
    track: Annotated[
        list[str] | None,
        typer.Option(help="Letters or embeddings computed elsewhere. Repeatable.", metavar="NAME=FILE"),
    ] = None,
    append: Annotated[
        bool, typer.Option("--append", help="Add entries or alphabets to the output database.")
    ] = False,
    duplicates: Annotated[
        Literal["refuse", "skip", "replace"],
        typer.Option(help="What to do with an entry whose name the database has already."),
    ] = "refuse",
    taxonomy: Annotated[
        Path | None,
        typer.Option(
            help="NCBI's taxdump.tar.gz, or its folder, for the names and lineages of the entries' taxa."
        ),
    ] = None,
    chains: ChainIds = None,
    models: Models = "first",
    strict: Strict = False,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> None:
    """Store structures and their letters, so that searches start at once."""
    tracks = {
        name: Path(file).expanduser()
        for name, _, file in (each.partition("=") for each in track or ())
        if file
    }
    if len(tracks) < len(track or ()):
        raise typer.BadParameter("expected NAME=FILE, once for each name", param_hint="--track")
    ak.createdb(
        inputs or [],
        output,
        alphabets=alphabet or None,
        method=method,
        tracks=tracks,
        append=append,
        duplicates=duplicates,
        taxonomy=taxonomy,
        options=ak.ReadOptions(chains, models, strict),
        threads=threads,
        scheduler=scheduler,
    )


def download(
    name: Annotated[str | None, typer.Argument(help="A public database.", show_default="list them")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="The database to write.")] = None,
    members: Annotated[
        bool,
        typer.Option(
            "--members", help="Store a clustered database's members, and not only its representatives."
        ),
    ] = False,
    method: Annotated[str, typer.Option(help="Store the alphabets of this method or TOML file.")] = "default",
    mirror: Annotated[
        str | None, typer.Option(help="Fetch the same files from the folder at this address.", metavar="URL")
    ] = None,
    threads: Threads = None,
) -> None:
    """Fetch a public database, such as the PDB, and convert it."""
    found = ak.download(name, output, members=members, method=method, mirror=mirror, threads=threads)
    if isinstance(found, dict):
        print(*(f"{name:30}{description}" for name, description in found.items()), sep="\n")


def info(database: DatabaseName) -> None:
    """Summarise a database."""
    for name, value in ak.info(database).items():
        if isinstance(value, bool):
            text = "yes" if value else "no"
        else:
            text = f"{value:,}" if isinstance(value, int) else ", ".join(value) or "none"
        print(f"{name:20}{text}")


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


def export(
    database: DatabaseName,
    names: Names = None,
    names_file: NamesFile = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="A folder for a file of each entry, a .pdb or .cif file for one, or a .fasta file.",
            show_default="FASTA on standard output",
        ),
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(help="pdb, cif or fasta.", show_default="by the output's suffix, and pdb in a folder"),
    ] = None,
) -> None:
    """Write a database's entries as structure files or FASTA."""
    refuse_overwriting(output, [names_file])
    chosen = _all_names(names, names_file) if names or names_file else None
    ak.export(database, output or sys.stdout.buffer, names=chosen, format=format)


def remove(
    database: Annotated[Path, typer.Argument(help="A database that createdb wrote.", metavar="DB")],
    names: Names = None,
    names_file: NamesFile = None,
) -> None:
    """Remove entries from a database."""
    ak.remove(database, _all_names(names, names_file))


def encode(
    inputs: Inputs,
    alphabet: Annotated[str, typer.Option(help="An alphabet's name, or a model file.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A FASTA or .npz file.", show_default="standard output"),
    ] = None,
    chains: ChainIds = None,
    models: Models = "first",
    strict: Strict = False,
    threads: Threads = None,
) -> None:
    """Write the letters of structures as FASTA."""
    options = ak.ReadOptions(chains, models, strict)
    ak.encode(inputs, alphabet, output=output or sys.stdout.buffer, options=options, threads=threads)


def _all_names(names: list[str] | None, file: Path | None) -> list[str]:
    """The names given, and the file's: a table's column ``name``, or else each line up to any tab."""
    from alphabetkit.atomic import suffix_of
    from alphabetkit.reading.tables import read_table
    from alphabetkit.reading.text import lines_of

    if file and suffix_of(file) in (".csv", ".tsv"):
        listed = read_table(file, {"name": ()})["name"]
    else:
        listed = [line.partition("\t")[0].strip() for line in (lines_of(file) if file else ())]
    return [*(names or ()), *filter(None, listed)]
