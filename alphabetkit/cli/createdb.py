from pathlib import Path
from typing import Annotated, Literal

import typer

import alphabetkit as ak
from alphabetkit.cli.options import Scheduler, Threads
from alphabetkit.cli.reading_options import ChainIds, Models, Strict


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
