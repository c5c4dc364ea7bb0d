"""Every command that writes, against every kind of file that it must not replace."""

import gzip
import shutil
import tarfile
import zipfile
from pathlib import Path
from typing import get_type_hints

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

import alphabetkit as ak
from alphabetkit.atomic import replacing
from alphabetkit.cli.app import build_app
from structure_files import SEQUENCE, helix, pdb, save

RELEASED = Path(__file__).parent / "data" / "0.1.0"
# Each command, with {} for what it writes; a suffix that it accepts; and the kind of file that it can also write.
WRITERS = [
    ("search in/x.pdb in -o {}", ".tsv", None),
    ("search in/x.pdb in -o {}", ".html", None),
    ("search in/x.pdb in -o {}", ".parquet", None),
    ("search in/x.pdb in --superposed {}", "", None),
    ("annotate in/x.pdb in -o {}", ".tsv.gz", None),
    ("align in/x.pdb in -o {}", ".html", None),
    ("align in/x.pdb in --superposed {}", ".pdb", "structure"),
    ("cluster in -o {}", ".tsv", None),
    ("cluster in --representatives {}", ".db", "database"),
    ("msa in -o {}", ".fasta", None),
    ("msa in -o {}", ".html", None),
    ("msa in -o new.fasta --distances {}", ".csv", None),
    ("msa in -o new.fasta --lddt {}", ".tsv", None),
    ("msa in -o new.fasta --superposed {}", "", None),
    ("msa in -o new.fasta --tree {}", ".nwk", None),
    ("profile x.fasta in -o {}", ".db", "database"),
    ("createdb in -o {}", ".db", "database"),
    ("download PDB --mirror file:///absent -o {}", ".db", "database"),
    ("remove {} x", ".db", "database"),
    ("entries one.db -o {}", ".tsv", None),
    ("export in/x.pdb -o {}", ".fasta", "structure"),
    ("export in/x.pdb -o {}", ".cif", "structure"),
    ("export in/x.pdb -o {}", "", "structure"),
    ("encode in --alphabet aa -o {}", ".fasta", "arrays"),
    ("encode in --alphabet aa -o {}", ".npz", "arrays"),
    ("benchmark --method aa -o {}", "", None),
    ("evaluate aa -o {}", "", None),
    ("train dihedral -o {}", ".npz", "model"),
    ("tune aa -o {}", ".toml", "method"),
    ("calibrate aa -o {}", ".toml", "method"),
    ("dataset in -o {}", "", None),
]
ONLY_READ = {
    "--labels",
    "--splits",
    "--alignments",
    "--names",
    "--taxonomy",
    "--parent",
    "--hits",
    "--references",
    "--disordered",
}
CONTENTS = {
    "x.pdb": "structure",
    "x.pdb.gz": "structure",
    "x.tar.gz": "archive",
    "x.zip": "archive",
    "one.db": "database",
    "dihedral.npz": "model",
    "letters.npz": "arrays",
    "mine.toml": "method",
}
PARTS = [
    "sharded.db/alphabetkit.json",
    "set/labels.tsv",
    "foldseek",
    "foldseek.index",
    "in/x.pdb",
    "in/more.zip",
]


@pytest.fixture
def run(tmp_path, monkeypatch):
    """In a folder with a file of each kind."""
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for folder in ("in", "set/pdb"):
        Path(folder).mkdir(parents=True)
    for name in ("x.pdb", "in/x.pdb", "in/y.pdb", "set/pdb/x.pdb"):
        save(Path(name), pdb(helix(SEQUENCE)))
    Path("x.pdb.gz").write_bytes(gzip.compress(Path("x.pdb").read_bytes()))
    with tarfile.open("x.tar.gz", "w:gz") as archive:
        archive.add("x.pdb")
    for name in ("x.zip", "in/more.zip"):
        with zipfile.ZipFile(name, "w") as archive:
            archive.write("x.pdb", "z.pdb")
    np.savez("letters.npz", x=np.arange(3))
    texts = {
        "mine.toml": 'gap_open = 8\ngap_extend = 1\nchannel = [{ scorer = "dihedral.npz" }]\n',
        "x.fasta": f">x\n{SEQUENCE}\n",
        "set/labels.tsv": "x\ta.1.1.1\n",
        **dict.fromkeys(("foldseek", "foldseek.index", "foldseek.dbtype"), "0\t0\t1\n"),
    }
    for name, text in texts.items():
        Path(name).write_text(text)
    apps = {}

    def run(line):
        words = line.split()
        app = apps.get(words[0]) or apps.setdefault(words[0], build_app((words[0],)))
        return CliRunner().invoke(app, words)

    return run


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refused(run, line):
    before, error = files(), run(line).exception
    return isinstance(error, ak.InputError) and files() == before


@pytest.mark.parametrize(("line", "suffix", "own"), WRITERS)
def test_no_output_replaces_another_kind(run, line, suffix, own):
    victims = [name for name in PARTS if not (own == "database" and name.startswith("sharded"))]
    if suffix and not line.startswith("export"):  # the others add files to a folder
        victims += ["in", "set"] + ["sharded.db"] * (own != "database")
    for name in (name for name, kind in CONTENTS.items() if kind != own):
        disguised = f"{name.replace('.', '_')}{suffix}"
        shutil.copy(name, disguised)
        victims += [name, disguised]
    assert [name for name in victims if not refused(run, line.format(name))] == []


@pytest.mark.parametrize(
    "line",
    [
        "search x.fasta in --method aa -o x.fasta",
        "search in in aa=x.fasta -o x.fasta",
        "search in in --method mine.toml -o mine.toml",
        "annotate in in --labels x.fasta -o x.fasta",
        "align x.pdb in --superposed in/y.pdb",
        "cluster x.fasta --method aa -o x.fasta",
        "cluster one.db --representatives one.db",
        "cluster in --assign-to one.db --representatives one.db",
        "msa in x.fasta -o x.fasta",
        "profile x.fasta one.db -o one.db",
        "createdb one.db in -o one.db",
        "export x.pdb -o x.pdb",
        "export in -o in",
        "export one.db --names x.fasta -o x.fasta",
        "encode x.fasta --alphabet aa -o x.fasta",
        "train dihedral.npz -o dihedral.npz",
        "train network --method mine.toml -o dihedral.npz",
        "tune mine.toml -o mine.toml",
        "calibrate mine.toml -o mine.toml",
    ],
)
def test_no_output_replaces_what_is_read(run, line):
    assert refused(run, line)


@pytest.mark.parametrize(
    "line",
    [
        "benchmark --method aa -o out",
        "evaluate aa -o out",
        "search in in --superposed out",
        "msa in --superposed out",
        "createdb in -o out",
        "new-plugin out",
    ],
)
def test_a_folder_keeps_somebody_elses_files(run, line):
    Path("out").mkdir()
    Path("out/report.html").write_text("<html>mine</html>")
    assert refused(run, line)


def test_every_command_that_writes_is_tried():
    commands = typer.main.get_command(build_app()).commands
    assert set(commands) - {line.split()[0] for line, _, _ in WRITERS} == {
        "info",
        "plugins",
        "check",
        "new-plugin",
    }
    tried = {(words[0], words[words.index("{}") - 1]) for words in (line.split() for line, _, _ in WRITERS)}
    paths = {
        (name, min(option.opts, key=len))
        for name, command in commands.items()
        for option in command.params
        if "Path" in str(get_type_hints(command.callback)[option.name]) and option.opts[0].startswith("-")
    }
    assert paths >= tried - {("remove", "remove")}
    assert {flag for _, flag in paths - tried} <= ONLY_READ


@pytest.mark.parametrize("name", ["in/hits.tsv", "hits.csv.gz", "hits.parquet", "hits.html", "foldseek.m8"])
def test_an_earlier_output_or_an_empty_file_is_replaced(run, name):
    Path(name).touch()
    assert [run(f"search x.pdb in -o {name}").exit_code for _ in range(2)] == [0, 0]
    assert Path(name).stat().st_size


def test_a_function_that_made_no_check_is_stopped_when_it_has_written(run):
    before, model = files(), ak.Model.load("dihedral.npz")
    for name in ("x.pdb", "one.db", "x.zip"):
        with pytest.raises(ak.InputError, match="would overwrite"):
            model.save(name)
        with pytest.raises(ak.InputError, match="would overwrite"), replacing(name) as stream:
            stream.write(b"text")
    assert files() == before
    model.save("dihedral.npz")
