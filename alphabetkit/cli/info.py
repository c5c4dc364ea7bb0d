import alphabetkit as ak
from alphabetkit.cli.database_options import DatabaseName


def info(database: DatabaseName) -> None:
    """Summarise a database."""
    for name, value in ak.info(database).items():
        if isinstance(value, bool):
            text = "yes" if value else "no"
        else:
            text = f"{value:,}" if isinstance(value, int) else ", ".join(value) or "none"
        print(f"{name:20}{text}")
