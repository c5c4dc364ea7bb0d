import gemmi
import numpy as np
import pytest
from typer.testing import CliRunner

import alphabetkit as ak
from alphabetkit.cli.app import build_app
from alphabetkit.output.superposed import write_superposed
from alphabetkit.reading.formats import parse
from alphabetkit.reading.listing import format_at
from structure_files import Atom, atoms_of, moved, pdb

TURN = np.array([[0, -1, 0, 10], [0, 0, -1, -20], [1, 0, 0, 30]], float)


@pytest.mark.parametrize("suffix", ["pdb", "cif"])
def test_the_command_moves_a_turned_copy_back_onto_the_query(chains, tmp_path, suffix):
    chain, out = chains.take([0]), tmp_path / f"moved.{suffix}"
    write_superposed(chain, np.eye(3, 4), tmp_path / "a.pdb")
    write_superposed(chain, TURN, tmp_path / "b.cif")
    arguments = [tmp_path / "a.pdb", tmp_path / "b.cif", "--method", "3di", "--superposed", out]
    result = CliRunner().invoke(build_app(("align",)), ["align", *map(str, arguments)])
    assert "RMSD 0.00" in result.output and "TM-score 1.000" in result.output
    moved = ak.read_chains(out)[0]
    assert (
        moved.sequence
        == chains[0].sequence
        == gemmi.read_structure(str(out))[0][0].get_polymer().make_one_letter_sequence().replace("-", "")
    )
    for atom, xyz in moved.atoms.items():
        np.testing.assert_allclose(xyz, chains[0].atoms[atom], atol=0.01)
    with pytest.raises(ak.InputError, match="would overwrite"):
        ak.align(tmp_path / "a.pdb", out, method="3di", superposed=out)


def test_what_a_structure_file_cannot_hold_is_refused(chains, tmp_path):
    with pytest.raises(ak.InputError, match=r"\.pdb or \.cif"):
        ak.align(chains[0], chains[1], method="3di", superposed=tmp_path / "x.txt")
    with pytest.raises(ak.InputError, match=r"write a \.cif"):
        write_superposed(chains.take([0]), 100 * TURN, tmp_path / "x.pdb")


def test_every_atom_of_the_targets_file_moves_with_it(chains, tmp_path):
    zinc = Atom("ZN", "ZN", "B", 900, (1, 2, 3), hetero=True)
    atoms = [*atoms_of(chains[1], "A"), *atoms_of(chains[0], "B"), zinc]
    (tmp_path / "targets").mkdir()
    (tmp_path / "targets" / "complex.pdb").write_text(pdb(moved(atoms, 25)))
    (tmp_path / "targets" / "com.pdb").write_text(pdb(atoms_of(chains[2])))
    ak.align(chains[0], tmp_path / "targets", method="3di", superposed=tmp_path / "out.cif")
    ak.align(chains[0], tmp_path / "targets/complex.pdb:B", method="3di", superposed=tmp_path / "piece.cif")
    for name in ("out.cif", "piece.cif"):
        written = gemmi.FlatStructure(gemmi.read_structure(str(tmp_path / name)))
        np.testing.assert_allclose(written.pos, [atom.xyz for atom in atoms], atol=0.01)


def test_a_database_gives_its_backbone_and_says_so(chains, tmp_path, caplog):
    caplog.set_level("INFO", "alphabetkit")
    database = tmp_path / chains.names[0]
    ak.createdb(chains.take([0]), database, alphabets=["3di"])
    ak.align(chains[0], database, method="3di", superposed=tmp_path / "out.pdb")
    np.testing.assert_allclose(ak.read_chains(tmp_path / "out.pdb").ca, chains[0].ca, atol=0.02)
    assert "only a backbone" in caplog.text


@pytest.mark.parametrize("suffix", ["pdb", "cif"])
@pytest.mark.parametrize(("name", "chain_id"), [("two_blank_chains", None), ("old_columns", "B")])
def test_unusual_files_keep_every_atom_in_its_order(shared, tmp_path, name, chain_id, suffix):
    source, out = shared / f"files/faults/{name}.pdb", tmp_path / f"moved.{suffix}"
    chains = ak.read_chains(source)
    write_superposed(chains.take([0]), np.eye(3, 4), out, [source])
    written = ak.read_chains(out, options=ak.ReadOptions(chains=chain_id))
    assert [chain.sequence for chain in written] == [chain.sequence for chain in chains]
    before, after = (
        parse(path.read_bytes(), format_at(path), every_atom=True)[0].atoms.xyz for path in (source, out)
    )
    assert len(after) == sum(line.startswith(("ATOM", "HETATM")) for line in source.read_text().splitlines())
    np.testing.assert_array_equal(after, before)


def test_a_complex_with_no_file_keeps_its_chains(chains, tmp_path):
    source = tmp_path / "x.pdb"
    source.write_text(pdb(atoms_of(chains[0], "H"), atoms_of(chains[1], "L")))
    write_superposed(ak.read_chains(source), TURN, tmp_path / "out.pdb")
    assert ak.read_chains(tmp_path / "out.pdb").names == ["out_H", "out_L"]
