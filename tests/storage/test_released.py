"""What 0.1.0 wrote. The files stand for those that users have, so they must never be made again."""

import shutil
import zlib
from pathlib import Path

import numpy as np
import pytest

import alphabetkit as ak
from structure_files import assert_same

FOLDER = Path(__file__).parents[1] / "data" / "0.1.0"
NAMES = ["1ctj_A", "2ce0_A", "1h1o_A", "1b0n_A", "1r69_A", "2bnm_B"]
# The CRC-32 of each track's rows, as 0.1.0 read them.
CHECKSUMS = {"3dx": 1237034669, "aa": 1846932569, "3di": 2564103306, "mine": 1846932569}
TRACKS = {"one.db": ["3dx", "aa"], "sharded.db": ["3dx", "aa"], "imported.db": ["mine", "3di", "aa"]}
COLUMNS = "query,target,bits,qauthstart,tauthstart,tauthend,cigar,qtmscore"


@pytest.fixture
def entries(builtin):
    some = builtin.chains[[builtin.chains.names.index(name) for name in NAMES]]
    insertions = (np.arange(some.residues) % 50 == 7) * ord("A")
    return ak.Chains(NAMES, some.offsets, some.sequence, some.atoms, some.numbers + 100, insertions)


def letters(chains):
    return {chain.name: chain.sequence.lower() for chain in chains}


@pytest.mark.parametrize("name", TRACKS)
def test_it_opens_whole(name, entries):
    database = ak.open_database(FOLDER / name)
    assert database.is_one_shard == (name != "sharded.db")
    assert_same(database.chains, entries)
    assert_same(database.take([5, 0, 3]).chains, entries[[5, 0, 3]])
    assert np.isnan(database.chains.plddt).all()
    found = {track.name: zlib.crc32(track.load()) for track in database.stored}
    assert found == {track: CHECKSUMS[track] for track in TRACKS[name]}


@pytest.mark.parametrize("name", TRACKS)
def test_it_takes_more_entries_and_gives_the_hits_of_a_rebuilt_one(name, entries, chains, tmp_path):
    new = ak.Chains.of(
        [ak.Chain("new", chains[0].sequence, chains[0].atoms, {"plddt": [80] * len(chains[0])})]
    )
    both, old = ak.Chains.concatenate([entries, new]), FOLDER / name
    (shutil.copytree if old.is_dir() else shutil.copy)(old, tmp_path / name)
    method = "mine" if name == "imported.db" else "default"

    def made(chains, path, **options):
        tracks = {"mine": letters(chains)} if method == "mine" else None
        return ak.createdb(chains, tmp_path / path, method=method, tracks=tracks, **options)

    def hits(database):
        return ak.search(database, database, method=method, columns=COLUMNS).to_pylist()

    assert hits(old) == hits(made(entries, "rebuilt")) and len(hits(old)) > len(entries)
    appended = made(new, name, append=True)
    assert_same(appended.chains, both)
    np.testing.assert_array_equal(appended.chains.plddt, both.plddt)
    assert hits(appended) == hits(made(both, "rebuilt"))


def test_its_imported_letters_are_there(entries):
    assert ak.encode(FOLDER / "imported.db", "mine") == letters(entries)


def test_its_model_gives_the_scores_that_it_gave(entries):
    model = ak.Model.load(FOLDER / "dihedral.npz")
    assert (model.fingerprint, model.name, model.record["seed"]) == ("847c241c202e0535", "dihedral", 1)
    method = {"gap_open": 10, "gap_extend": 1, "channel": [{"scorer": str(FOLDER / "dihedral.npz")}]}
    hits = ak.search(entries[0], entries, method=method, columns="target,bits").to_pydict()
    assert hits == {"target": [NAMES[k] for k in (0, 1, 2, 5, 4, 3)], "bits": [246, 141, 69, 42, 40, 37]}
