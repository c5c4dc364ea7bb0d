import csv
import io
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from typer.testing import CliRunner

import alphabetkit as ak
from alphabetkit.cli.app import build_app
from alphabetkit.families import library, merging

GLOBINS = ["1ash_A", "1b0b_A", "1cg5_B", "1ith_B", "1mba_A", "2wtg_A"]
STRANGERS = ["1btn_A", "1dqg_A"]


@pytest.fixture(scope="module")
def pick(builtin):
    return lambda names: builtin.chains[[builtin.chains.names.index(name) for name in names]]


@pytest.fixture(scope="module")
def family(pick):
    return ak.msa(pick(GLOBINS), threads=1)


def without_empty_columns(rows, names):
    return [column for column in zip(*(rows[name] for name in names), strict=True) if set(column) != {"-"}]


def piece(chain, name, rows):
    letters = "".join(np.array(list(chain.sequence))[rows])
    return ak.Chain(name, letters, {atom: xyz[rows] for atom, xyz in chain.atoms.items()})


def test_every_residue_appears_and_the_proximal_histidines_share_a_column(family, pick):
    rows = family.rows()
    assert [(name, row.replace("-", "")) for name, row in rows.items()] == [
        (chain.name, chain.sequence) for chain in pick(GLOBINS)
    ]
    assert len(without_empty_columns(rows, GLOBINS)) == len(rows["1ash_A"])
    assert ("H",) * 6 in without_empty_columns(rows, GLOBINS)
    assert not family.unrelated


def test_neither_order_nor_threads_matter(family, pick):
    again = ak.msa(pick(GLOBINS[::-1]), threads=2)
    assert again.names == GLOBINS[::-1]
    assert again.rows() == family.rows()


@pytest.mark.parametrize("method", ["default", "3di+3dn+aa", "uncalibrated"])
def test_strangers_are_named_and_change_nothing(method, pick, caplog, tmp_path):
    if method == "uncalibrated":
        method = replace(ak.load_method("3di+aa"), calibration=None)
    alone, mixed = (ak.msa(pick(names), method=method, threads=1) for names in (GLOBINS, STRANGERS + GLOBINS))
    mixed.write(tmp_path / "x.a3m")
    assert (tmp_path / "x.a3m").read_text().startswith(">1ash_A\n")
    assert mixed.unrelated == STRANGERS
    assert ", ".join(STRANGERS) in caplog.text
    for name in GLOBINS:
        assert mixed.rows()[name].rstrip("-") == alone.rows()[name].rstrip("-")
    assert mixed.rows()["1btn_A"].replace("-", "") == pick(STRANGERS)[0].sequence


def test_two_structures_are_aligned_even_if_unrelated(pick):
    pair = ak.msa(pick(["1ash_A", "1btn_A"]), threads=1)
    assert pair.unrelated == ["1btn_A"]
    assert all("-" in row.strip("-") for row in pair.rows().values())


def test_a_new_alphabet_aligns_as_the_default_does(family, pick):
    @ak.alphabet(symbols="HEC", needs=("ca",))
    def reach3(chain):
        ahead = np.minimum(np.arange(len(chain)) + 3, len(chain) - 1)
        return np.digitize(np.linalg.norm(chain.ca[ahead] - chain.ca, axis=1), [6, 9.5])

    ours = ak.msa(pick(GLOBINS), method="reach3+aa", threads=1)
    found, expected = (
        set(zip(*np.intersect1d(*map(each.columns, GLOBINS[:2]), return_indices=True)[1:], strict=True))
        for each in (ours, family)
    )
    assert len(found & expected) > 0.9 * len(expected)
    assert set(ours.rows("reach3")["1ash_A"]) <= set("HEC-")


def test_both_sides_of_a_hinge_are_aligned(pick):
    chain, turn = pick(GLOBINS)[0], np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1.0]])
    pivot = chain.ca[83]
    atoms = {
        name: np.vstack([xyz[:83], (xyz[83:] - pivot) @ turn + pivot]) for name, xyz in chain.atoms.items()
    }
    rows = ak.msa([chain, ak.Chain("open", chain.sequence, atoms)], threads=1).rows()
    assert rows["open"] == rows["1ash_A"] == chain.sequence


def test_a_profile_takes_the_alignment_in_either_form(family, pick, tmp_path):
    scores = []
    for name in ("x.fasta", "x.a3m"):
        family.write(tmp_path / name)
        query = ak.profile(tmp_path / name, pick(GLOBINS), threads=1)
        scores.append(ak.search(query, pick(GLOBINS), threads=1)["bits"].to_pylist())
    assert scores[0] == scores[1] and len(scores[0]) == len(GLOBINS)


def test_a_large_family_of_pieces_is_put_back_together(pick, monkeypatch):
    for name, value in {"_ALL_PAIRS": 4, "_NEAREST": 3, "_ANCHORS": 3, "_BATCH": 4}.items():
        monkeypatch.setattr(library, name, value)
    parents = pick(GLOBINS[:3])
    pieces = [piece(chain, f"{chain.name}+{k}", slice(k, k + 120)) for chain in parents for k in range(5)]
    pieces += [piece(parents[0], name, slice(2)) for name in "xy"]  # the last task finds no candidate
    family = ak.msa(pieces, threads=1)
    assert family.unrelated == ["x", "y"]
    for name in parents.names:
        assert (family.columns(f"{name}+0")[4:] == family.columns(f"{name}+4")[:-4]).mean() > 0.95


def test_columns_are_paired_for_the_greatest_sum():
    random = np.random.default_rng(0)
    for _ in range(20):
        scores = (random.random((9, 13)) * (random.random((9, 13)) < 0.3)).astype(np.float32)
        best = np.zeros((10, 14))
        for (i, j), score in np.ndenumerate(scores):
            best[i + 1, j + 1] = max(best[i, j] + score, best[i, j + 1], best[i + 1, j])
        pairs = merging._best_pairs(sparse.csr_array(scores))
        assert (np.diff(pairs, axis=0) > 0).all()
        assert scores[*pairs.T].sum() == pytest.approx(best[-1, -1])


def test_a_moved_copy_has_lddt_one_and_is_moved_back(pick):
    chain, turn = pick(GLOBINS)[0], np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1.0]])
    moved = ak.Chain("moved", chain.sequence, {atom: xyz @ turn + 9 for atom, xyz in chain.atoms.items()})
    family = ak.msa([chain, moved], threads=1)
    motion = family.motions[1]
    assert family.lddt == pytest.approx(1)
    assert family.distances == pytest.approx(0, abs=1e-3)
    assert moved.ca @ motion[:, :3].T + motion[:, 3] == pytest.approx(chain.ca, abs=0.02)


def test_a_columns_lddt_is_that_of_the_plain_definition(pick):
    chains = pick(GLOBINS[:2])
    family, expected = ak.msa(chains, threads=1), []
    places = np.full((2, len(family.lddt), 3), np.nan)
    for own, chain in zip(places, chains, strict=True):
        own[family.columns(chain.name)] = chain.ca
    both = np.linalg.norm(places[:, :, None] - places[:, None], axis=3)
    kept = np.mean([abs(both[0] - both[1]) < limit for limit in (0.5, 1, 2, 4)], axis=0)
    for near in (both > 0) & (both < 15):
        expected.append((kept * near).sum(axis=1) / np.maximum(near.sum(axis=1), 1))
    shared = family.occupancy == 1
    assert family.lddt[shared] == pytest.approx(np.mean(expected, axis=0)[shared], abs=0.01)
    assert np.isnan(family.lddt[~shared]).all()


def test_other_letters_stand_in_the_same_columns(family, pick):
    letters = ak.encode(pick(GLOBINS), "3di")
    for (name, row), acids in zip(family.rows("3di").items(), family.rows().values(), strict=True):
        assert row.replace("-", "") == letters[name]
        assert [letter == "-" for letter in row] == [letter == "-" for letter in acids]


def test_a3m_has_the_first_members_columns(family, tmp_path):
    family.write(tmp_path / "x.a3m")
    rows = family.rows()
    for row, name in zip((tmp_path / "x.a3m").read_text().split()[1::2], GLOBINS, strict=True):
        assert row.replace("-", "").upper() == rows[name].replace("-", "")
        facing = [own for own, first in zip(rows[name], rows["1ash_A"], strict=True) if first != "-"]
        assert [letter for letter in row if not letter.islower()] == facing


def test_names_stay_text(pick, tmp_path):
    names = ["it's(a):b,c;", "=1+1", "../up"]
    members = [replace(chain, name=name) for chain, name in zip(pick(GLOBINS[:3]), names, strict=True)]
    tree = io.BytesIO()
    ak.msa(members, tree=tree, distances=tmp_path / "d.csv", superposed=tmp_path / "s", threads=1)
    assert all(name in tree.getvalue().decode() for name in ["'it''s(a):b,c;':", "'=1+1':", "'../up':"])
    header, *rows = csv.reader((tmp_path / "d.csv").read_text().splitlines())
    assert header[1:] == [row[0] for row in rows] == [names[0], "'=1+1", names[2]]
    assert len(list((tmp_path / "s").iterdir())) == 3


def test_the_command_writes_every_file(family, pick, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ak.createdb(pick(GLOBINS), "in.db", threads=1)
    command = "msa in.db -o x.html --tree t.nwk --lddt l.tsv --distances d.tsv --superposed s --threads 1"
    assert CliRunner().invoke(build_app(), command.split()).exit_code == 0
    assert "<html" in (tmp_path / "x.html").read_text("utf-8")
    assert (tmp_path / "t.nwk").read_text() == family.tree
    assert np.loadtxt("l.tsv", skiprows=1)[:, 2] == pytest.approx(family.lddt, abs=1e-3, nan_ok=True)
    assert np.loadtxt("d.tsv", skiprows=1, usecols=range(1, 7)) == pytest.approx(family.distances, abs=1e-3)
    moved = ak.read_chains("s", threads=1)
    _, ours, theirs = np.intersect1d(*map(family.columns, GLOBINS[:2]), return_indices=True)
    assert np.median(np.linalg.norm(moved[0].ca[ours] - moved[1].ca[theirs], axis=1)) < 3


def test_sequences_are_aligned_but_have_no_lddt(pick, tmp_path):
    sequence, path = pick(GLOBINS)[0].sequence, tmp_path / "x.fasta"
    path.write_text(f">a\n{sequence}\n>b\n{sequence[9:]}\n")
    method = {"gap_open": 11, "gap_extend": 1, "channel": [{"scorer": "aa"}]}
    family = ak.msa(path, method=method, threads=1)
    assert family.rows()["b"] == "-" * 9 + sequence[9:]
    assert family.distances[0, 1] == 0
    with pytest.raises(ak.InputError, match="lDDT needs coordinates"):
        ak.msa(path, method=method, lddt=tmp_path / "l.tsv")


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        (GLOBINS[:1], {}, "expected 2 to 10,000 members"),
        (GLOBINS[:1] * 2, {}, "2 of '1ash_A'"),
        (GLOBINS, {"alphabet": "3dx"}, "one character for each residue"),
        (GLOBINS, {"output": "x.sto"}, "ends in .fasta"),
        (GLOBINS, {"output": "x.a3m", "alphabet": "3di"}, "only FASTA"),
        (GLOBINS, {"output": "x", "tree": "./x"}, "twice"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(
    names, options, message, pick, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ak.InputError, match=message):
        ak.msa(pick(names), **options)
    assert not list(tmp_path.iterdir())


def test_too_many_files_are_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr("alphabetkit.workflows.msa.MAX_MEMBERS", 2)
    for name in "abc":
        (tmp_path / f"{name}.pdb").touch()
    with pytest.raises(ak.InputError, match="got over 2 structure files"):
        ak.msa(tmp_path)
