import io
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from typer.testing import CliRunner

import alphabetkit as ak
from alphabetkit.building import jobs
from alphabetkit.cli.app import build_app
from alphabetkit.complexes import matching
from alphabetkit.complexes.grouping import copies
from alphabetkit.components import catalog

COLUMNS = "query,target,qchains,tchains,qtmscore,ttmscore,rmsd"


def placed(chain, turn=None, shift=(0, 0, 0)):
    """Centred, shifted, and then turned about the origin."""
    matrix = (turn or Rotation.identity()).as_matrix()
    return replace(
        chain, atoms={a: (xyz - chain.ca.mean(axis=0) + shift) @ matrix.T for a, xyz in chain.atoms.items()}
    )


def complex_of(file, parts, order=None, seed=0):
    """Its chains are named by their places in ``parts``, and listed in ``order``. The whole is moved at random."""
    turn = Rotation.random(rng=seed).as_matrix()
    return [
        replace(
            parts[k],
            name=f"{file}_{k}",
            file=file,
            atoms={a: xyz @ turn + 7 * seed for a, xyz in parts[k].atoms.items()},
        )
        for k in (range(len(parts)) if order is None else order)
    ]


def ring(chain, count):
    return [placed(chain, turn, (8 * count, 0, 0)) for turn in Rotation.create_group(f"C{count}")]


@pytest.fixture
def stretch(monkeypatch):
    """An alphabet of a user's, and so a method with no E-values."""
    monkeypatch.setattr(catalog, "_registered", dict(catalog._registered))

    @ak.alphabet(symbols="HE-", needs=("ca",))
    def stretch(chain):
        return np.digitize(np.linalg.norm(np.roll(chain.ca, -3, axis=0) - chain.ca, axis=1), [6, 9.5])


def search(query, target, **named):
    named = {"columns": COLUMNS} | named
    query, target = (ak.Chains.of(side) if isinstance(side, list) else side for side in (query, target))
    return ak.search(query, target, complexes=True, **named).to_pylist()


@pytest.fixture(scope="module")
def parts(chains):
    return [placed(chains[k], shift=shift) for k, shift in ((1, (0, 0, 0)), (4, (38, 0, 0)), (9, (0, 38, 0)))]


@pytest.fixture(scope="module")
def query(parts):
    return complex_of("query", parts)


@pytest.fixture(scope="module")
def targets(parts):
    return [
        *complex_of("moved", [parts[0], parts[1], placed(parts[2], shift=(0, -80, 0))], seed=1),
        *complex_of("same", parts, [2, 0, 1], seed=2),
        *complex_of("alone", parts[:1], seed=3),
    ]


@pytest.mark.parametrize("method", ["default", "3di+3dn+aa", "3di+stretch"])
def test_chains_are_assigned_by_where_they_lie(query, targets, method, stretch):
    same, moved, alone = search(query, targets, method=method)
    lengths = np.array([len(chain) for chain in query])
    assert [hit["target"] for hit in (same, moved, alone)] == ["same", "moved", "alone"]
    assert (same["query"], same["qchains"], same["tchains"]) == ("query", "0,1,2", "0,1,2")
    assert (same["qtmscore"], same["ttmscore"], same["rmsd"]) == pytest.approx((1, 1, 0), abs=0.01)
    assert (moved["qchains"], moved["tchains"]) == ("0,1", "0,1")
    assert moved["qtmscore"] == pytest.approx(lengths[:2].sum() / lengths.sum(), abs=0.01)
    assert (alone["qtmscore"], alone["ttmscore"]) == pytest.approx((lengths[0] / lengths.sum(), 1), abs=0.01)


def test_the_motion_moves_the_whole_target(query, targets):
    alignment = ak.align(ak.Chains.of(query), ak.Chains.of(targets), complexes=True)
    assert alignment.target.names == ["same_0", "same_1", "same_2"]
    moved = alignment.target.ca @ alignment.motion[:, :3].T + alignment.motion[:, 3]
    assert np.abs(moved - alignment.query.ca).max() < 0.02
    assert alignment.table["aligned"].to_pylist() == [len(chain) for chain in query]
    assert all(np.array_equal(path[:, 0], np.arange(len(path))) for path in alignment.paths)
    shown = str(ak.align(ak.Chains.of(query), ak.Chains.of(targets[:3]), complexes=True))
    assert re.search(r"target +moved: 2 of 3 chains, TM-score 0\.\d+; no partner for 2\n", shown)


def test_a_ring_keeps_its_neighbours(chains):
    parts = ring(chains[1], 6)
    (hit,) = search(complex_of("a", parts), complex_of("b", parts, [3, 0, 4, 1, 5, 2], seed=1))
    assert hit["qtmscore"] > 0.99
    assert set(np.diff(np.array(hit["tchains"].split(","), int)) % 6) == {1}


def test_any_copy_may_be_the_one_that_matches(chains, parts):
    """Only the first copy is searched, and only the last has the partner."""
    query = complex_of("a", [placed(parts[0], shift=(-90, 0, 0)), *parts[:2]])
    (hit,) = search(query, complex_of("b", parts[:2], seed=1))
    assert (hit["qchains"], hit["tchains"]) == ("1,2", "0,1")


def test_a_capsid_is_searched_as_one_chain(chains):
    parts = [placed(chains[1], turn, (20, 35, 90)) for turn in Rotation.create_group("I")]
    capsid = complex_of("a", parts)
    assert copies(ak.Chains.of(capsid)) == [list(range(60))]
    (hit,) = search(capsid, complex_of("b", parts, np.random.default_rng(0).permutation(60), seed=1))
    assert hit["ttmscore"] > 0.99
    assert hit["rmsd"] < 0.1
    assert len(set(hit["tchains"].split(","))) == 60


def test_designs_of_one_length_are_not_copies(chains):
    designs = [
        ak.Chain(name, "G" * 40, {"ca": chains[k].ca[:40]}) for name, k in (("a", 1), ("b", 4), ("c", 1))
    ]
    assert copies(ak.Chains.of(designs)) == [[0, 2], [1]]


def test_filters_and_limits_are_for_whole_complexes(query, targets):
    def found(**named):
        return [hit["target"] for hit in search(query, targets, **named)]

    assert found(max_hits=1) == ["same"]
    assert found(min_tmscore=0.99)[0] == "same"
    assert "moved" not in found(min_tmscore=0.99)
    assert found(sort="ttmscore")[-1] == "moved"


def test_nothing_depends_on_shards_batches_threads_or_order(query, targets, tmp_path, monkeypatch, cluster):
    def text(target, **named):
        stream = io.BytesIO()
        ak.search(
            ak.Chains.of(query + targets), target, complexes=True, columns=COLUMNS, output=stream, **named
        )
        return sorted(stream.getvalue().splitlines())

    expected = text(ak.Chains.of(targets), threads=1)
    monkeypatch.setattr(jobs, "SHARD_RESIDUES", 250)
    monkeypatch.setattr(matching, "_BATCH_RESIDUES", 1)
    stored = ak.createdb(ak.Chains.of(targets).take([0, 3, 6, 1, 4, 2, 5]), tmp_path / "db")
    assert stored.shard_count > 1
    assert len(expected) == 12
    assert text(stored, threads=3) == expected
    assert text(stored, scheduler=cluster) == expected


def test_no_hit_is_no_row(query, chains):
    assert search(query, complex_of("other", [chains[6]]), evalue=1e-20) == []


def test_what_cannot_be_done_is_refused(query):
    old = next(Path(__file__).parent.glob("data/0.1.0/*.db"))
    with pytest.raises(ak.InputError, match=r"0\.1\.0 has none: give the structure files, or run createdb"):
        search(query, old)
    with pytest.raises(ak.InputError, match="hits_per_pair: expected 1"):
        search(query, query, hits_per_pair=2)


def test_an_antibody_on_the_command_line(shared, tmp_path):
    file, moved = str(shared / "files" / "1igy.pdb.gz"), tmp_path / "moved.pdb"
    found = CliRunner().invoke(build_app(("search", "align")), ["search", file, file, "--complexes"])
    assert found.stdout.split("\t")[:6] == ["1igy", "1igy", "1.000", "1.000", "A,B,C,D", "A,B,C,D"]
    shown = CliRunner().invoke(
        build_app(("search", "align")), ["align", file, file, "--complexes", "--superposed", str(moved)]
    )
    assert "1igy: 4 of 4 chains, TM-score 1.000" in shown.stdout
    assert len(ak.open_database(moved)) == 4


def test_the_models_of_an_assembly_are_one_complex(shared):
    file = shared / "files" / "faults" / "assembly.pdb1"
    (hit,) = search(file, file)
    assert (hit["query"], len(hit["qchains"].split(","))) == ("assembly", 2)


def test_a_target_with_no_file_is_superposed_whole(query, targets, tmp_path):
    ak.align(query, targets[3:6], complexes=True, superposed=tmp_path / "moved.pdb")
    moved = ak.open_database(tmp_path / "moved.pdb").chains
    assert moved.names == ["moved_0", "moved_1", "moved_2"]
    assert np.abs(moved.ca - ak.Chains.of(query).ca).max() < 0.02
    ak.search(query, targets[3:6], complexes=True, superposed=tmp_path / "best")
    (path,) = tmp_path.glob(f"best/{query[0].file}/hit1_{targets[3].file}.cif")
    assert ak.read_chains(path).lengths.tolist() == moved.lengths.tolist()
    assert ak.read_chains(path).ca == pytest.approx(moved.ca, abs=0.02)
