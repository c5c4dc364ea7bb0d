import gzip
import logging
import os
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import alphabetkit as ak
from alphabetkit.arrays import offsets_of
from alphabetkit.chains import ATOMS, rounded
from alphabetkit.storage import container
from alphabetkit.storage.files import write_database
from alphabetkit.storage.stored import StoredTrack
from structure_files import SEQUENCE, Heights, assert_same, edit, helix, mutations, pdb, save

SHAPES = [Heights(), Heights("wide", 4096), Heights("parts", 32, 3), Heights("vectors", None)]


def stored(chains, alphabet):
    return StoredTrack.of(alphabet, ak.encode_track(alphabet, chains))


@pytest.fixture
def path(tmp_path, chains):
    write_database(chains, [stored(chains, alphabet) for alphabet in SHAPES], tmp_path / "db")
    return tmp_path / "db"


def test_chains_and_tracks_come_back_without_encoding(path, chains):
    database = ak.open_database(path)
    assert_same(database.chains, chains)
    for alphabet in SHAPES:
        expected, alphabet.seen = ak.encode_track(alphabet, chains), 0
        for _ in range(3):
            track = database.track(alphabet)
        np.testing.assert_array_equal(track, expected, strict=True)
        assert not track.flags.writeable
        assert alphabet.seen <= 2 * chains.lengths.max()  # one spot check


@pytest.mark.parametrize("change", ["refitted", "edited in secret", "shrunk in secret"])
def test_another_alphabet_of_the_same_name_is_encoded_again(path, chains, change, caplog):
    caplog.set_level(logging.INFO)
    other = Heights(size=3) if change == "shrunk in secret" else Heights(shift=1)
    if change == "refitted":
        other = other.using(ak.Model({"edges": np.ones(2)}))
    np.testing.assert_array_equal(ak.open_database(path).track(other), ak.encode_track(other, chains))
    assert "another version of 'heights'" in caplog.text


def test_an_alphabet_edited_in_a_notebook_does_not_get_the_old_track(chains):
    database = ak.Database(chains)
    assert (database.track(Heights()) != database.track(Heights(shift=1))).all()


def test_vectors_of_integers_are_stored(tmp_path, chains):
    class Counts(Heights):
        def encode(self, chains):
            return super().encode(chains).astype(np.int8)

    alphabet = Counts(size=None)
    database, alphabet.seen = ak.createdb(chains, tmp_path / "db", alphabets=alphabet), 0
    np.testing.assert_array_equal(database.track(alphabet), chains.ca.astype(np.int8), strict=True)
    assert alphabet.seen < chains.residues / 2


def test_any_coordinates_and_numbers_come_back_to_a_thousandth(tmp_path):
    random = np.random.default_rng(0)
    offsets = offsets_of([1, 9000, *random.integers(1, 300, 100), 1])
    scales = random.choice([2, 2, 2, 40, 20_000, 999_000], (offsets[-1], 1))
    atoms = {name: random.uniform(-1, 1, (offsets[-1], 3)) * scales for name in ATOMS}
    for name in ("n", "c", "o", "cb"):
        atoms[name][random.random(offsets[-1]) < 0.1] = np.nan
    numbers, codes = random.integers(-(2**31), 2**31, offsets[-1]), random.integers(256, size=offsets[-1])
    names = [f"β{k}" for k in range(len(offsets) - 1)]
    chains = ak.Chains(names, offsets, np.full(offsets[-1], ord("A")), atoms, numbers, codes)
    database, expected = ak.createdb(chains, tmp_path / "db", alphabets=[]), rounded(chains)
    np.testing.assert_allclose(expected.n, chains.n, atol=0.001, rtol=0)
    assert_same(database.chains, expected)
    chosen = random.integers(len(chains), size=30)
    assert_same(database.take(chosen).chains, expected.take(chosen))


def test_real_chains_take_few_bytes(tmp_path, builtin):
    write_database(builtin.chains, [], tmp_path / "db")
    assert (tmp_path / "db").stat().st_size < 18 * builtin.chains.residues


def test_letters_are_those_of_the_stored_coordinates(tmp_path, chains):
    shifted = ak.Chains(chains.names, chains.offsets, chains.sequence, {"ca": chains.ca + 0.0004})
    database = ak.createdb(shifted, tmp_path / "db", alphabets=Heights())
    np.testing.assert_array_equal(database.stored[0].load(), ak.encode_track(Heights(), database.chains))


def test_letters_out_of_range_are_never_handed_out(tmp_path, chains):
    rows = ak.encode_track(Heights(), chains).copy()
    rows[chains.offsets[chains.lengths.argmax()]] = 200
    write_database(chains, [StoredTrack.of(Heights(), rows)], tmp_path / "db")
    assert ak.open_database(tmp_path / "db").track(Heights()).max() < 5
    write_database(chains, [replace(StoredTrack.of(Heights(), rows), imported=True)], tmp_path / "db")
    with pytest.raises(ak.InputError, match="from 0 to 4, found 200"):
        ak.open_database(tmp_path / "db").track(Heights())


def test_subsets_and_several_databases_use_the_stored_tracks(path, chains, tmp_path):
    alphabet = Heights()
    joined = ak.open_database([path, save(tmp_path / "x.pdb", pdb(helix()))])
    assert joined.chains.names == [*chains.names, "x"]
    for database in (
        joined,
        joined.take([12, 5, 1, 2, 3, 4, 7, 9]),
        ak.open_database(path).take(range(10, 0, -1)),
    ):
        expected, alphabet.seen = ak.encode_track(alphabet, database.chains), 0
        np.testing.assert_array_equal(database.track(alphabet), expected)
        assert alphabet.seen < database.chains.residues / 2
    with pytest.raises(ak.InputError, match=r"two entries are named .* from .*db and from the given chains"):
        ak.open_database([path, chains[0]])


def test_chains_built_by_hand_are_checked_and_completed(chains):
    chain = chains[0]
    assert not np.isnan(ak.open_database(ak.Chain("x", chain.sequence, {"ca": chain.ca})).chains.n).all()
    for ca, message in ((chain.ca[1:], "one row"), (chain.ca * np.nan, "finite")):
        with pytest.raises(ak.InputError, match=message):
            ak.open_database(ak.Chain("x", chain.sequence, {"ca": ca}))
    with pytest.raises(ak.InputError, match="got int"):
        ak.open_database([5])


@pytest.mark.parametrize(
    ("column", "field"), [("ca", "ca"), ("backbone", "o"), ("name", "names"), ("labels", "numbers")]
)
def test_damage_is_found_in_what_is_read_and_only_there(tmp_path, builtin, column, field):
    chains = builtin.chains.take(range(100))
    write_database(chains, [], tmp_path / "db")
    data, cell = (
        (tmp_path / "db").read_bytes(),
        container.MappedColumns(tmp_path / "db").rows(column, np.array([0])),
    )
    data = data.replace(cell.tobytes(), bytes([cell.tobytes()[0] ^ 1]) + cell.tobytes()[1:], 1)
    database = ak.open_database(save(tmp_path / "damaged", data))
    assert_same(database.take([99, 98]).chains, chains.take([99, 98]))
    for entries in (database.take([99, 0]), database):
        with pytest.raises(ak.InputError, match=f"damaged: the database is damaged .*'{column}'"):
            getattr(entries.chains, field)


def test_impossible_offsets_are_refused_even_with_a_right_checksum(tmp_path):
    write_database(ak.Chains(["a", "b"], [0, 0, 3], [65] * 3, {}), [], tmp_path / "db")
    with pytest.raises(ak.InputError, match="damaged"):
        ak.open_database(tmp_path / "db")


def test_options_that_cannot_apply_and_compressed_databases_are_refused(path):
    with pytest.raises(ak.InputError, match="only from structure files"):
        ak.open_database(path, options=ak.ReadOptions(chains="A"))
    with pytest.raises(ak.InputError, match="decompressed first"):
        ak.open_database(save(path, gzip.compress(path.read_bytes())))


def test_cut_newer_and_foreign_files_are_named_as_such(path, chains, monkeypatch):
    with pytest.raises(ak.InputError, match="damaged or cut off"):
        ak.open_database(save(path, path.read_bytes()[:-100]))
    with monkeypatch.context() as patch:
        patch.setattr(container, "FORMAT_VERSION", 2)
        write_database(chains, [], path)
    with pytest.raises(ak.InputError, match="newer format 2"):
        ak.open_database(path)
    with pa.ipc.new_file(path, pa.schema([("name", pa.string())])):
        pass
    with pytest.raises(ak.InputError, match="not an alphabetkit database"):
        ak.open_database(path)


def test_a_mutated_database_is_refused_or_whole(tmp_path):
    chains = ak.read_chains(save(tmp_path / "x.pdb", pdb(helix(), helix("ACDE", "B", shift=20))))
    track = stored(chains, SHAPES[2])
    write_database(chains, [track], tmp_path / "db")
    refused = 0
    for number, mutant in enumerate(mutations((tmp_path / "db").read_bytes(), 600, seed=0)):
        try:
            database = ak.open_database(save(tmp_path / f"db{number}", mutant))
            assert_same(database.chains, chains)
            np.testing.assert_array_equal(database.track(SHAPES[2]), track.load())
        except ak.InputError:
            refused += 1
    assert refused > 400


def test_a_database_of_format_1_opens_whole(tmp_path):
    """format1.db must never be made again: it stands for the databases that users already have."""
    database = ak.open_database(Path(__file__).with_name("format1.db"))
    atoms = edit(helix(first=-2), {5}, insertion="A") + helix("ACDE", "B", shift=20)
    assert_same(database.chains, ak.read_chains(save(tmp_path / "x.pdb", pdb(atoms))))
    assert database.chains[0].sequence == SEQUENCE
    for alphabet, track in zip(SHAPES, database.stored[1:], strict=True):
        assert track.was_made_for(alphabet)
        np.testing.assert_array_equal(
            track.rows_for(alphabet, track.load()), ak.encode_track(alphabet, database.chains)
        )
    (imported,) = database.imported_alphabets()
    assert ak.encode(database, imported) == {"x_A": "hh" * 10, "x_B": "ceec"}


@pytest.mark.parametrize("other", ["shorter", "empty", "of the same size and time"])
def test_a_file_that_is_written_over_is_noticed_before_it_is_read(path, chains, tmp_path, other):
    database, data, stat = ak.open_database(path), path.read_bytes(), path.stat()
    taken, lazy, _ = database.take([11]), database.chains, database.track(SHAPES[0])
    write_database(chains[:1], [], tmp_path / "other")
    shorter = (tmp_path / "other").read_bytes()
    path.write_bytes({"shorter": shorter, "empty": b""}.get(other, shorter.ljust(len(data))))
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    uses = [
        database.check_unchanged,
        lambda: database.take([11]),
        lambda: taken.chains.ca,
        lambda: lazy.numbers,
    ]
    uses += [partial(each.track, alphabet) for each in (database, taken) for alphabet in SHAPES[:2]]
    for use in uses:
        with pytest.raises(ak.InputError, match="changed while it was open"):
            use()


def test_a_file_that_is_replaced_by_renaming_or_removed_stays_whole(path, chains):
    database = ak.open_database(path)
    path.with_name("link").hardlink_to(path)
    write_database(chains[:1], [], path)
    database.check_unchanged()
    path.unlink()
    assert_same(database.chains, chains)
