"""The databases that storage/make_foldseek.sh had Foldseek write, and what they hold."""

import tarfile
from pathlib import Path

import pytest

# Each entry's description, taxon and file. The taxon 662 was merged into 562.
HELD = {
    "one": ("PROTEIN 0", 562, "one"),
    "two": ("PROTEIN 1", 662, "two"),
    "three": ("PROTEIN 2", 0, "three"),
    "pair_A": ("PROTEIN 3", 960, "pair"),
    "pair_B": ("PROTEIN 3", 960, "pair"),
}
COLI = "-_cellular organisms;d_Bacteria;g_Escherichia;s_Escherichia coli"


@pytest.fixture
def foldseek(tmp_path):
    with tarfile.open(Path(__file__).parent / "storage" / "foldseek.tar.gz") as archive:
        archive.extractall(tmp_path / "foldseek", filter="data")
    return tmp_path / "foldseek"


def held(database):
    return {chain.name: (chain.description, chain.taxon, chain.file) for chain in database.chains}
