"""Which residues and chains a file gives. Cases that both formats can express are run on both."""

from dataclasses import replace

import numpy as np
import pytest

import alphabetkit as ak
from structure_files import SEQUENCE, Atom, cif, edit, helix, moved, pdb, save, sequences

WHOLE = {"x": SEQUENCE}
HELIX = helix()


@pytest.fixture(params=[pdb, cif], ids=["pdb", "cif"])
def file(request, tmp_path):
    return lambda atoms: save(tmp_path / "x", request.param(atoms))


@pytest.fixture
def pdb_file(tmp_path):
    return lambda *items: save(tmp_path / "x.pdb", pdb(*items))


def part(numbers, atoms=HELIX):
    return [atom for atom in atoms if atom.number in numbers]


def ligand(residue, number, names=("N", "CA", "C", "O", "CB"), chain="A"):
    atoms = [a for a in helix("A", chain, number, shift=number / 10) if a.name in names]
    return edit(atoms, residue=residue, hetero=True, polymer=False)


def ca_of(atoms):
    return np.array([atom.xyz for atom in atoms if atom.name == "CA"], np.float32)


def test_every_backbone_atom_is_read_exactly(file):
    chains = ak.read_chains(file(HELIX))
    for name, xyz in chains.atoms.items():
        expected = np.array([atom.xyz for atom in HELIX if atom.name == name.upper()], np.float32)
        np.testing.assert_array_equal(xyz[~np.isnan(xyz[:, 0])], expected)
    assert np.flatnonzero(np.isnan(chains.cb[:, 0])).tolist() == [SEQUENCE.index("G")]


@pytest.mark.parametrize("layout", ["by atom", "by residue", "by stretch", "at the end"])
@pytest.mark.parametrize("other", ["same", "TRP"])
def test_the_first_conformer_is_read(file, layout, other):
    first = edit(part({5, 6}), conformer="B")  # first in the file, not in the alphabet
    second = moved(edit(first, conformer="A", **({} if other == "same" else {"residue": other})), 3)
    middle = {
        "by atom": [atom for pair in zip(first, second, strict=True) for atom in pair],
        "by residue": sorted(first + second, key=lambda atom: atom.number),
        "by stretch": first + second,
        "at the end": first,
    }[layout]
    chains = ak.read_chains(
        file(part(range(5)) + middle + part(range(7, 21)) + (second if middle is first else []))
    )
    assert chains[0].sequence == SEQUENCE
    np.testing.assert_array_equal(chains.ca, ca_of(HELIX))


@pytest.mark.parametrize("name", ["ASP", "TRP"])
def test_conformers_whose_flags_were_stripped_are_one_residue(file, name):
    atoms = part(range(6)) + moved(edit(part({5}), residue=name), 0.4) + part(range(6, 21))
    np.testing.assert_array_equal(ak.read_chains(file(atoms)).ca, ca_of(HELIX))


def test_file_order_and_author_numbers_are_kept(file):
    labels = [
        (1, "X"),
        (2, "X"),
        (2, ""),
        (3, ""),
        (3, "A"),
        (3, "B"),
        (-4, ""),
        *((k, "") for k in range(90, 77, -1)),
    ]
    atoms = [replace(a, number=labels[a.number - 1][0], insertion=labels[a.number - 1][1]) for a in HELIX]
    chains = ak.read_chains(file(atoms))
    assert chains[0].sequence == SEQUENCE
    assert [(n, chr(i).strip("\0")) for n, i in zip(chains.numbers, chains.insertions, strict=True)] == labels


@pytest.mark.parametrize(
    ("name", "letter"), [("MSE", "M"), ("SEP", "S"), ("DAL", "A"), ("SEC", "C"), ("BP5", "X")]
)
@pytest.mark.parametrize("number", [1, 9, 20])
def test_modified_residues_are_kept(file, name, letter, number):
    found = sequences(file(edit(HELIX, {number}, residue=name, hetero=True)))
    assert found == {"x": SEQUENCE[: number - 1] + letter + SEQUENCE[number:]}


def test_a_modified_residue_between_two_breaks_is_kept(file):
    atoms = part({1, 2, 3, 9, 15, 16}, edit(HELIX, {9}, residue="MSE", hetero=True))
    assert sequences(file(atoms)) == {"x": "MKHMFP"}


def test_ligands_water_ions_and_free_amino_acids_are_left_out(file):
    others = ligand("GLU", 301) + ligand("SAH", 352) + ligand("XYZ", 403) + ligand("CA", 454, ["CA"])
    assert sequences(file(HELIX + others + ligand("HOH", 505, ["O"]))) == WHOLE


@pytest.mark.parametrize(
    "free",
    [
        edit(ligand("GLU", 301), hetero=False),
        ligand("MSE", 301),
        edit(helix("AA", first=301, shift=30), hetero=True),
    ],
    ids=["as ATOM", "modified", "a dipeptide"],
)
def test_amino_acids_after_the_last_ter_are_ligands(pdb_file, free):
    assert sequences(pdb_file(HELIX, "TER", free)) == WHOLE


def test_nucleic_acids_are_left_out_but_count_as_chains_for_the_name(file):
    dna = [Atom(name, "DA", "B", k, (30.0, k, 0.0)) for k in range(1, 5) for name in ("P", "N1", "C2")]
    assert sequences(file(HELIX + dna)) == {"x_A": SEQUENCE}
    with pytest.raises(ak.InputError, match="x: no protein"):
        ak.read_chains(file(dna))
    with pytest.raises(ak.InputError, match="no protein"):
        ak.read_chains(file(ligand("GLU", 301) + ligand("GLU", 402)))


def test_a_chain_written_as_hetatm_throughout_is_read(file):
    assert sequences(file(edit(HELIX, hetero=True))) == WHOLE


def test_missing_atoms_stay_missing_and_a_residue_with_no_ca_is_dropped(file):
    gone = {(3, "N"), (5, "C"), (7, "O"), (9, "CA")}
    chains = ak.read_chains(file([a for a in HELIX if (a.number, a.name) not in gone and a.name != "CB"]))
    assert chains[0].sequence == SEQUENCE[:8] + SEQUENCE[9:]
    assert [np.flatnonzero(np.isnan(chains.atoms[name][:, 0])).tolist() for name in "nco"] == [[2], [4], [6]]


@pytest.mark.parametrize("sequence", ["X" * 12, "G" * 12, "MKHCD"])
def test_designs_and_peptides_are_read(file, sequence):
    assert sequences(file(helix(sequence))) == {"x": sequence}


def test_atoms_listed_away_from_their_residue_return_to_it(file):
    chains = ak.read_chains(file(sorted(HELIX, key=lambda atom: atom.name in ("O", "CB"))))
    assert chains[0].sequence == SEQUENCE
    np.testing.assert_array_equal(chains.o, ak.read_chains(file(HELIX)).o)


def test_breaks_and_a_fused_domain_leave_one_entry(file):
    atoms = helix(first=1) + helix(first=1001, shift=20) + helix(first=40, shift=40)
    assert sequences(file(atoms)) == {"x": SEQUENCE * 3}


def test_breaks_are_found_by_distance_and_not_by_numbering(file):
    from alphabetkit.geometry import torsions

    def undefined(atoms):
        return np.isnan(torsions(ak.read_chains(file(atoms)))).sum()

    assert undefined([replace(a, number=a.number + 50 * (a.number > 10)) for a in HELIX]) == 2
    assert undefined(part(range(11)) + moved(part(range(11, 21)), 15)) == 4


@pytest.mark.parametrize("chain", ["A", ""])
def test_ter_inside_a_chain(pdb_file, chain):
    atoms = edit(HELIX, chain=chain)
    assert sequences(pdb_file(part(range(8), atoms), "TER", part(range(8, 21), atoms), "TER")) == WHOLE
    pieces = (part(range(5), atoms), "TER", part({9}, atoms), "TER", part(range(15, 21), atoms))
    assert sequences(pdb_file(*pieces)) == {"x": "MKHCLFPQRNI"}


@pytest.mark.parametrize("between", [[], "TER", "END"])
@pytest.mark.parametrize(("chain", "names"), [("", ["x_1", "x_2"]), ("A", ["x_A", "x_A-2"])])
def test_numbering_that_restarts_is_another_chain(pdb_file, between, chain, names):
    found = sequences(pdb_file(helix(chain=chain, first=3), between, helix("ACDEFGHI", chain, shift=20)))
    assert found == dict(zip(names, [SEQUENCE, "ACDEFGHI"], strict=True))


def test_identical_blank_chains_with_conformers_stay_whole(pdb_file):
    one = edit(helix(chain=""), {4}, conformer="A")
    assert sequences(pdb_file(one, "TER", moved(one, 20))) == {"x_1": SEQUENCE, "x_2": SEQUENCE}


def test_a_terminal_oxygen_ends_a_blank_chain_whose_numbering_runs_on(pdb_file):
    first = helix(chain="")
    found = sequences(
        pdb_file(first, [replace(first[-2], name="OXT")], "TER", helix("ACDE", "", 21, shift=20))
    )
    assert found == {"x_1": SEQUENCE, "x_2": "ACDE"}


def test_a_chain_that_goes_on_after_another_is_one_entry(file):
    atoms = part(range(9)) + helix("ACDE", "B", shift=20) + part(range(9, 21))
    assert sequences(file(atoms)) == {"x_A": SEQUENCE, "x_B": "ACDE"}


def test_simulation_names(file):
    names = [
        "NALA",
        "HIE",
        "HID",
        "HIP",
        "HSD",
        "HSE",
        "HSP",
        "CYX",
        "CYM",
        "ASH",
        "GLH",
        "LYN",
        "LYSH",
        "CALA",
        "NME",
    ]
    atoms = [replace(a, residue=names[a.number - 1]) for a in helix("A" * len(names))]
    atoms = [replace(a, name="OT1") if (a.number, a.name) == (14, "O") else a for a in atoms]
    chains = ak.read_chains(file(atoms))
    assert (chains.names, chains[0].sequence) == (["x"], "AHHHHHHCCDEKKA")
    assert not np.isnan(chains.o).any()


@pytest.mark.parametrize("ids", [("A", "a"), ("AA", "BA"), ("HA", "A")])
def test_chain_ids_are_kept_whole_and_apart(file, ids):
    found = sequences(file(helix(chain=ids[0]) + helix("ACDE", ids[1], first=30, shift=20)))
    assert found == {f"x_{ids[0]}": SEQUENCE, f"x_{ids[1]}": "ACDE"}


@pytest.mark.parametrize(
    ("numbers", "expected"),
    [
        ([9998, 9999, 0, 1], [9998, 9999, 0, 1]),
        ([9998, 9999, "A000", "A001"], [9998, 9999, 10_000, 10_001]),
        ([9998, 9999, 10_000, 10_001], [9998, 9999, 10_000, 10_001]),
        ([9999, "****", "****", "****"], [9999, 0, 0, 0]),
    ],
)
def test_numbers_past_four_digits(tmp_path, numbers, expected):
    lines = pdb(helix("AAAA"), end="").splitlines(keepends=True)
    text = "".join(line[:22] + f"{numbers[int(line[22:26]) - 1]:>4}".ljust(5) + line[27:] for line in lines)
    assert ak.read_chains(save(tmp_path / "x.pdb", text)).numbers.tolist() == expected
