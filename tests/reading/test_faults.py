"""Files from many programs that break the formats' rules."""

import csv
import zipfile
from dataclasses import replace
from itertools import groupby

import pytest

import alphabetkit as ak
from structure_files import SEQUENCE, Atom, assert_same, cif, edit, helix, moved, pdb, save, sequences

HELIX = helix()
PDB, CIF = pdb(HELIX), cif(HELIX)
WATER = pdb([Atom("O", "HOH", "A", 900, (10, 10, 10), hetero=True)], end="")


def test_each_collected_fault_gives_its_chains(shared):
    pytest.importorskip("foldcomp")
    folder = shared / "files/faults"
    with (folder / "expected.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    for file, group in groupby(rows, lambda row: row["file"]):
        expected = {row["entry"]: row["sequence"] for row in group}
        if "error" in expected:
            with pytest.raises(ak.InputError, match="cut off"):
                sequences(folder / file)
        else:
            assert sequences(folder / file) == expected, file
    assert ak.read_chains(folder / "foldcomp/negative.fcz").numbers.tolist() == list(range(-3, 27))


def residues(numbers, atoms=HELIX):
    return [atom for atom in atoms if atom.number in numbers]


def models(*each):
    return pdb(*(item for k, atoms in enumerate(each, 1) for item in (f"MODEL     {k:4}", atoms, "ENDMDL")))


def each_line(change):
    return "".join(change(line) + "\n" for line in PDB.splitlines()[:-1])


STRAYS = ("MODELLER", "MODEL", "MODEL 2 was best", "ENDMDL_X", "ENDBRANCH 1 2", "TERMINAL", "ATOMS follow")
FREE = [a for k in range(3) for a in helix("E", first=100 + k, shift=20 + 10 * k)]
SAME = {
    **{line: pdb(residues(range(11)), line, residues(range(11, 21))) for line in STRAYS},
    **{
        f"modified {late} {between}": pdb(
            [a for a in HELIX if a.number not in late], between, edit(residues(late), hetero=True)
        )
        for late in ((1,), (20,), (1, 2, 9), (2, 4, 19))
        for between in ("TER", "REMARK")
    },
    "free amino acids after TER": pdb(HELIX, "TER", FREE),
    "free amino acids after OXT": pdb(HELIX, [Atom("OXT", "ILE", "A", 20, (0, 0, 31))], FREE),
    "long chain id": each_line(lambda line: f"{line[:21]}Heavy{line[22:]}"),
    "spaces": each_line(lambda line: " ".join(line.split())),
    "overflowed water": WATER.replace("  10.000", "*" * 8) + PDB,
    "half a water": f"ATOM  {WATER[6:20]}\n{PDB}",
    "long header": "JRNL        AUTH   SOMEBODY\n" * 3000 + PDB,
    "ensemble": models(HELIX, moved(HELIX, 0.3)),
    "numbers from a data frame": cif([replace(atom, number=float(atom.number)) for atom in HELIX]),
    "flawed header": CIF.replace("#\n", "_struct.title a b c\n", 1).replace("\nATOM 5 ", "\n ATOM 5 "),
    "ligand's block": CIF + "data_ligand\nloop_\n_atom_site.label_atom_id\n_atom_site.fract_x\nC1 0.5\n",
}


@pytest.mark.parametrize("name", SAME)
def test_the_same_as_the_plain_file(tmp_path, name):
    assert_same(
        ak.read_chains(save(tmp_path / "x", SAME[name])), ak.read_chains(save(tmp_path / "x.pdb", PDB))
    )


@pytest.mark.parametrize(
    ("other", "sequence"),
    [
        (moved(HELIX, 30), SEQUENCE),
        (edit(HELIX, chain="B"), SEQUENCE),
        (edit(HELIX, {1}, residue="TRP"), "W" + SEQUENCE[1:]),
        (helix("ACDEF"), "ACDEF"),
    ],
    ids=["copy", "chain", "mutant", "protein"],
)
def test_models_that_are_not_conformations_are_all_read(tmp_path, other, sequence):
    for text in (models(HELIX, other), cif(HELIX, other)):
        assert sequences(save(tmp_path / "x", text)) == {"x_MODEL_1": SEQUENCE, "x_MODEL_2": sequence}


def test_the_user_is_told_how_to_get_further_conformations(tmp_path, caplog):
    caplog.set_level("INFO", "alphabetkit")
    ak.read_chains(save(tmp_path / "x.pdb", SAME["ensemble"]))
    assert "--models all" in caplog.text


def test_columns_of_atoms_in_loops_of_different_lengths_are_refused(tmp_path):
    text = CIF.replace("_atom_site.auth_seq_id", "_atom_site.other") + "loop_\n_atom_site.auth_seq_id\n1 2\n"
    with pytest.raises(ak.InputError, match="differ in length"):
        ak.read_chains(save(tmp_path / "x.cif", text))


def test_zip_archives_end_to_end_are_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "x.zip", "w") as archive:
        archive.writestr("a.pdb", PDB)
    with pytest.raises(ak.InputError, match="end to end"):
        ak.read_chains(save(tmp_path / "y.zip", 2 * (tmp_path / "x.zip").read_bytes()))
