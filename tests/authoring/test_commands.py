"""A script and a track of imported letters work in every command, each of which starts knowing neither."""

import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

import alphabetkit as ak
from alphabetkit.cli.app import build_app
from alphabetkit.components import catalog
from alphabetkit.datasets import loading

SCRIPT = """
import numpy as np
import alphabetkit as ak

@ak.alphabet(6, needs=("ca",))
def mine(chain):
    return np.digitize(np.linalg.norm(chain.ca - np.roll(chain.ca, 4, axis=0), axis=1), [6.5, 8, 10, 11.5, 13])
"""


def run(line):
    catalog._registered.clear()
    name, *arguments = line.split()
    result = CliRunner().invoke(build_app((name,)), [name, *arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture(params=["mine=mine.fasta", "mine", "mine.py"], ids=["file", "stored", "script"])
def mine(request, tmp_path, monkeypatch, builtin):
    """How the alphabet is named, beside a dataset in ``set``."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(loading.BUILT_IN, "set")
    (tmp_path / "mine.py").write_text(SCRIPT)
    run("encode set/structures.db --alphabet mine.py -o mine.fasta")
    if request.param == "mine":
        run("createdb set/structures.db mine=mine.fasta -o both.db")
        shutil.move("both.db", "set/structures.db")
    return request.param


def figures(output):
    """Of the first row, without its name and its time."""
    return next(line for line in output.splitlines() if "[" in line).split()[1:-1]


def test_from_training_to_a_calibrated_search(mine):
    run(f"train {mine} set -o mine.npz")
    run(f"tune 3di+{mine} set -o tuned.toml --strategy local --trials 1")
    assert float(figures(run(f"benchmark set --method {mine} --split validation"))[0]) > 0.1
    assert float(figures(run("benchmark set --method tuned.toml --split validation"))[0]) > 0.8
    run("calibrate tuned.toml set -o calibrated.toml")
    first = ak.load_dataset("set").chains.names[0]
    assert (
        run(f"search set/structures.db:{first} set/structures.db --method calibrated.toml").split()[:2]
        == [first] * 2
    )


def test_letters_are_merged_into_fewer(mine):
    run(f"train {mine} set -o few.npz --set letters=3")
    model, letters = {"mine.py": ("mine.py:few.npz", ""), "mine": ("few.npz", "")}.get(
        mine, ("few.npz", mine)
    )
    run(f"encode set/structures.db {letters} --alphabet {model} -o few.fasta")
    assert set("".join(Path("few.fasta").read_text().splitlines()[1::2])) == set("ABC")


def test_on_a_cluster(mine, cluster):
    """The script comes last, because its alphabet stays registered on the workers."""
    catalog._registered.clear()
    options = {"methods": f"3di+{mine}", "split": "validation"}
    there, here = (ak.benchmark("set", **options, scheduler=each).per_query for each in (cluster, None))
    assert there == here
