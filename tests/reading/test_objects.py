"""Structures in memory give what their files give."""

import gzip
import io

import gemmi
import numpy as np
import pytest

import alphabetkit as ak
from structure_files import SEQUENCE, assert_same, edit, helix, moved, pdb, save, sequences

pytestmark = pytest.mark.filterwarnings("ignore")
WATER = edit(helix("G", "A", 900, shift=30)[3:], residue="HOH", hetero=True)
ATOMS = edit(
    edit(edit(helix(first=101), {102}, conformer="A"), {101}, residue="MSE", hetero=True),
    {120},
    insertion="B",
)
ATOMS = [
    *ATOMS[:10],
    *moved(edit(ATOMS[5:10], conformer="B"), 1),
    *ATOMS[10:],
    *helix("ACDEF", "B", shift=20),
    *WATER,
]
ENSEMBLE = pdb("MODEL        1", ATOMS, "ENDMDL", "MODEL        2", moved(ATOMS, 1), "ENDMDL")


def from_biotite(text):
    file = pytest.importorskip("biotite.structure.io.pdb").PDBFile.read(io.StringIO(text))
    return file.get_structure(altloc="all", extra_fields=["b_factor"])


def from_biopython(text):
    return pytest.importorskip("Bio.PDB").PDBParser(QUIET=True).get_structure("x", io.StringIO(text))


each_library = pytest.mark.parametrize("load", [from_biotite, from_biopython, gemmi.read_pdb_string])


@each_library
@pytest.mark.parametrize("options", [{}, {"models": "all"}, {"chains": "B"}])
def test_the_same_as_the_file(tmp_path, load, options):
    options = ak.ReadOptions(**options)
    found = ak.read_chains({"x": load(ENSEMBLE)}, options=options)
    expected = ak.read_chains(save(tmp_path / "x.pdb", ENSEMBLE), options=options)
    assert_same(found, expected)
    assert found.files == expected.files


@each_library
@pytest.mark.parametrize("name", ["1igy", "3o5r", "5eil", "1lzh", "AFDB_P39821"])
def test_the_same_as_real_files(shared, load, name):
    path = shared / f"files/{name}.pdb.gz"
    found, expected = (
        ak.read_chains({name: load(gzip.decompress(path.read_bytes()).decode())}),
        ak.read_chains(path),
    )
    assert_same(found, expected)
    np.testing.assert_array_equal(found.plddt, expected.plddt)


def test_parts_of_structures_and_their_names(tmp_path):
    path = save(tmp_path / "1abc.pdb", "TITLE     A TEST\n" + ENSEMBLE)
    whole, other = gemmi.read_structure(str(path)), from_biopython(ENSEMBLE)
    assert ak.read_chains(whole).descriptions == ["A TEST"] * 2
    items = [whole, whole[0], whole[0]["B"], whole[0]["B"].whole(), other[0]["B"], from_biotite(ENSEMBLE)[0]]
    assert list(sequences(items)) == [
        *("1abc_A", "1abc_B", "structure_2_A", "structure_2_B", "structure_3", "structure_4"),
        *("x_B", "structure_6_A", "structure_6_B"),
    ]


@pytest.mark.parametrize("atoms", [3, 4, 5])
def test_arrays_of_backbones(tmp_path, atoms):
    chain = ak.read_chains(save(tmp_path / "x.pdb", pdb(helix())))
    xyz = np.stack(list(chain.atoms.values()), axis=1)[:, :atoms]
    found = ak.read_chains([xyz, tmp_path / "x.pdb", chain.ca])
    assert found.names == ["structure_1", "x", "structure_3"]
    assert found[0].sequence == "X" * len(SEQUENCE)
    np.testing.assert_array_equal(np.stack(list(found[0].atoms.values()), axis=1)[:, :atoms], xyz)
    assert np.abs(found[2].n - chain.n)[1:].max() < 0.5
    assert ak.read_chains(np.stack([xyz, xyz + 1])).names == ["structure_1", "structure_2"]
    xyz[4] = np.nan
    assert ak.read_chains(xyz).numbers[3:5].tolist() == [4, 6]


TRACE = np.array([atom.xyz for atom in helix() if atom.name == "CA"])


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (TRACE / 10, "nanometres"),
        (TRACE.T, r"got float64 \(3, 20\)"),
        (np.zeros((20, 37, 3)), r"got float64 \(20, 37, 3\)"),
        (TRACE[:0], "no atoms"),
        (TRACE * [1, 1, np.nan], "expected a coordinate"),
        (TRACE + np.inf, "expected a coordinate"),
        (gemmi.Structure(), "no atoms"),
        ("x.pdb", "got str"),
    ],
)
def test_a_bad_structure_is_named_with_its_cause(value, cause):
    with pytest.raises(ak.InputError, match=f"the structure 'mine': .*{cause}"):
        ak.read_chains({"mine": value})
