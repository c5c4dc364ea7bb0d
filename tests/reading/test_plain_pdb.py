"""Small PDB files that are read together give just what the full reader gives for each."""

from dataclasses import replace

import numpy as np
import pytest

import alphabetkit as ak
from alphabetkit.reading import batches
from alphabetkit.reading.listing import Source
from alphabetkit.reading.plain_pdb import plain_chains
from alphabetkit.reading.residues import RESIDUE
from structure_files import Atom, edit, helix, moved, mutations, pdb

HELIX = helix()
GRADED = [replace(atom, bfactor=90 - 2 * atom.number) for atom in HELIX]
NAMED = ["COMPND    MOL_ID: 1; MOLECULE: X; CHAIN: A", "SOURCE    MOL_ID: 1; ORGANISM_TAXID: 562"]
PLAIN = [
    pdb(HELIX),
    pdb(HELIX, end=""),
    pdb(helix(chain="")),
    pdb(*NAMED, "MODEL        1", HELIX, "TER", "ENDMDL"),
    pdb("TITLE     ALPHAFOLD MONOMER V2.0 PREDICTION", GRADED),
    pdb("EXPDTA    X-RAY DIFFRACTION", GRADED),
    pdb([atom for atom in HELIX if atom.name == "CA"]),
    pdb(HELIX, [replace(HELIX[-1], name="CG"), replace(HELIX[-1], name="OXT")]),
    pdb(edit(HELIX, conformer="A"), moved(edit(HELIX[-5:], conformer="B"), 0.4)),
    pdb(edit(HELIX, number=7, residue="ALA")),
    pdb(HELIX[1:], HELIX[:1]),
    "".join(line[:54] + "\n" for line in pdb(HELIX).splitlines()),
]
OTHERS = [
    pdb(HELIX, "TER", helix(chain="B", shift=20)),
    pdb(HELIX, helix(shift=20)),
    pdb(edit(HELIX, {3}, residue="QQQ")),
    pdb(HELIX, [Atom("CA", "GLY", "A", 99, (30, 0, 0), hetero=True)]),
    pdb(HELIX[:5]),
    pdb([replace(atom, xyz=(0, 0, 0)) for atom in HELIX]),
    pdb([replace(atom, name="CG") for atom in HELIX]),
    pdb(HELIX, end="")[:-30],
    pdb(HELIX).replace("\n", "\r\n"),
]


def _read(files, options):
    sources = [Source(f"{k}.pdb", len(data), True, data) for k, data in enumerate(files)]
    read = batches.read_entries(sources, options, isolated=False)
    columns = [
        [np.frombuffer(file.residues, RESIDUE)[name].tobytes() for name in RESIDUE.names] for file in read
    ]
    return [file._replace(residues=own) for file, own in zip(read, columns, strict=True)]


def _assert_as_alone(groups, monkeypatch, options=ak.ReadOptions()):  # noqa: B008
    together = [_read(files, options) for files in groups]
    monkeypatch.setattr(batches, "plain_chains", lambda files: ())
    assert together == [_read(files, options) for files in groups]


@pytest.mark.parametrize("chains", [None, "A", "B"])
def test_files_read_together_are_as_read_alone(chains, monkeypatch):
    files = [text.encode() for text in PLAIN + OTHERS]
    assert list(dict(plain_chains(files))) == list(range(len(PLAIN)))
    _assert_as_alone([files, files[::-1]], monkeypatch, ak.ReadOptions(chains))


def test_a_damaged_file_changes_no_other(monkeypatch):
    whole = PLAIN[4].encode()
    damaged = list(mutations(whole, 60, seed=0))
    random = np.random.default_rng(0)
    for place in random.integers(len(whole), size=140):  # these keep every line's length
        damaged.append(whole[:place] + bytes([random.choice(list(b" \n-.*19AX"))]) + whole[place + 1 :])
    _assert_as_alone([[whole, data, whole] for data in damaged], monkeypatch)
