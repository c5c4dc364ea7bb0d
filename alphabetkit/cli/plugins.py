import typer

import alphabetkit as ak


def plugins() -> None:
    """List every alphabet, scorer, combiner and ranker, and any plugin that is broken."""
    rows = [("KIND", "NAME", "PACKAGE", "DESCRIPTION")]
    for entry in ak.plugins():
        description = entry.component.description if entry.component else f"BROKEN: {entry.error}"
        rows.append((entry.kind, entry.name, entry.package.partition(" (")[0], description))
    widths = [max(len(row[column]) for row in rows) for column in range(3)]
    for *cells, description in rows:
        typer.echo("  ".join([*map(str.ljust, cells, widths, strict=False), description]).rstrip())
