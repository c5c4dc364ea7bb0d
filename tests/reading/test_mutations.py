"""Thousands of damaged inputs to every reader: each gives a sound result or a clear error."""

import gzip
import io
import logging
import tarfile
import zipfile

import gemmi
import numpy as np
import pytest

import alphabetkit as ak
from alphabetkit.reading.letters import read_letters, read_sequences
from alphabetkit.reading.tables import read_table
from structure_files import binary_cif, cif, edit, helix, moved, mutations, pdb, save

pytestmark = pytest.mark.filterwarnings("error")
ATOMS = edit(edit(helix("MKHCDG"), {2}, conformer="A"), {4}, residue="MSE", hetero=True)
ATOMS += moved(edit(ATOMS[5:10], conformer="B"), 1) + helix("ACDE", "B", shift=20)
PDB = pdb("MODEL        1", ATOMS, "TER", "ENDMDL").encode()


def packed(write):
    stream = io.BytesIO()
    write(stream)
    return stream.getvalue()


def write_tar(stream):
    with tarfile.open(fileobj=stream, mode="w") as archive:
        member = tarfile.TarInfo("x.pdb")
        member.size = len(PDB)
        archive.addfile(member, io.BytesIO(PDB))


def write_zip(stream):
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(zipfile.ZipInfo("x.pdb"), PDB, zipfile.ZIP_DEFLATED)


def structure(path):
    chains = ak.open_database(path).chains
    assert chains.lengths.min() > 1
    assert np.isfinite(chains.ca).all()
    assert chains.sequence.tobytes().isalpha()


def table(path):
    found = read_table(path, {"name": (), "score": ()})
    assert len(found.numbers("score")) == len(found["name"]) > 0


def letters(path):
    found = read_letters(path)
    assert found.offsets[-1] == len(found.values) > 0


SAMPLES = {
    "x.pdb": (structure, 800, lambda: PDB),
    "trace.pdb": (structure, 300, lambda: pdb([atom for atom in ATOMS if atom.name == "CA"]).encode()),
    "x.cif": (structure, 600, lambda: cif(ATOMS).encode()),
    "x.json": (structure, 300, lambda: gemmi.cif.read_string(cif(ATOMS)).as_json(mmjson=True).encode()),
    "x.bcif": (structure, 300, lambda: binary_cif(helix())),
    "x.pdb.gz": (structure, 300, lambda: gzip.compress(PDB, mtime=0)),
    "x.tar": (structure, 300, lambda: packed(write_tar)),
    "x.zip": (structure, 300, lambda: packed(write_zip)),
    "x.csv": (table, 1000, lambda: b"Scores\nname,score\n" + b'"d1",1.5\nd2,2\n' * 40),
    "x.fasta": (letters, 500, lambda: b"".join(b">d%d\nACDEF\nGHIK\n" % k for k in range(40))),
    "aa.fasta": (read_sequences, 300, lambda: b"".join(b">d%d\nACDEF\nGHIK\n" % k for k in range(40))),
    "codes.fasta": (letters, 500, lambda: b"".join(b">d%d\n1:2 30:40 500:6\n" % k for k in range(40))),
    "x.npz": (letters, 500, lambda: packed(lambda stream: np.savez(stream, a=np.arange(50), b=np.arange(9)))),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_result_or_a_clear_error(tmp_path, name):
    read, count, sample = SAMPLES[name]
    data, path = sample(), tmp_path / name
    read(save(path, data))
    refused = 0
    for mutant in mutations(data, count, seed=0):
        path.unlink()
        try:
            read(save(path, mutant))
        except ak.InputError as error:
            assert name in str(error)
            refused += 1
    assert refused > count / 20


def test_foldcomp_cannot_crash_the_caller(tmp_path, caplog):
    data = pytest.importorskip("foldcomp").compress("x", pdb(helix("AG" * 15)))
    for number, mutant in enumerate([data, *mutations(data, 60, seed=0)]):
        save(tmp_path / f"{number}.fcz", mutant)
    chains = ak.read_chains(tmp_path, threads=1)
    skipped = [
        record for record in caplog.records if record.levelno == logging.WARNING and ".fcz" in record.message
    ]
    assert np.isfinite(chains.ca).all()
    assert len({name.partition("_")[0] for name in chains.names}) + len(skipped) == 61
