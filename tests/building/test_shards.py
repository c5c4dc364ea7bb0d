"""Databases of several shards, made small: their contract with the search, resuming, replacing and clusters."""

import logging
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tarfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import alphabetkit as ak
from alphabetkit.building import agreement, jobs, output, shards, temporary
from alphabetkit.storage import folders, names
from alphabetkit.storage.database import shards_of
from plugin_tools import forget_registrations  # noqa: F401
from structure_files import SEQUENCE, Heights, assert_same, cif, helix, moved, pdb, save

SHARD_RESIDUES, JOB_BYTES = 128, 100_000


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    monkeypatch.setattr(jobs, "SHARD_RESIDUES", SHARD_RESIDUES)
    monkeypatch.setattr(jobs, "JOB_BYTES", JOB_BYTES)
    monkeypatch.setattr(names, "_HASHES_IN_MEMORY", 16)


@pytest.fixture
def files(tmp_path):
    for k in range(40):
        save(tmp_path / f"in/{k:02}.pdb", pdb(helix(SEQUENCE[k % 7 :], shift=k)))
    return tmp_path / "in"


def archive(folder, path):
    with tarfile.open(path, "w:gz" if path.suffix == ".gz" else "w") as tar:
        tar.add(folder, "members")
    return path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("packing", ["folder", "x.tar", "x.tar.gz", "chains"])
def test_shards_hold_what_the_files_hold(tmp_path, files, packing):
    chains, alphabet = ak.read_chains(files), Heights("parts", 32, 3)
    source = {"folder": files, "chains": chains}.get(packing) or archive(files, tmp_path / packing)
    database = ak.createdb(source, tmp_path / "db", alphabets=alphabet)
    assert (len(database), database.residues, database.path) == (40, chains.residues, tmp_path / "db")
    assert len(database.starts) > 4
    assert_same(database.chains, chains)
    expected, alphabet.seen = ak.encode_track(alphabet, chains), 0
    tracks = [shard.track(alphabet) for shard in shards_of(database)]
    np.testing.assert_array_equal(np.concatenate(tracks), expected, strict=True)
    assert alphabet.seen <= 2 * len(SEQUENCE)  # one spot check for them all
    assert not (tmp_path / "db.unfinished").exists()


def test_any_entries_can_be_taken_from_any_kind_of_database(tmp_path, files, chains):
    stored, missing = Heights(), Heights("other", 4096)
    folder = ak.createdb(files, tmp_path / "db", alphabets=stored)
    joined = ak.open_database([chains, folder])
    assert joined.starts.tolist() == [0, *(folder.starts + len(chains))]
    for database in (folder, folder.shard(1), joined, joined.take([30, 2, 17, 40]), ak.Database(chains)):
        indexes = np.random.default_rng(0).integers(len(database), size=9)
        taken, expected = database.take(indexes), database.chains.take(indexes)
        assert_same(taken.chains, expected)
        for alphabet in (stored, missing):
            np.testing.assert_array_equal(taken.track(alphabet), ak.encode_track(alphabet, expected))
    assert_same(
        ak.createdb(joined.take([30, 2, 17]), tmp_path / "x", alphabets=[]).chains,
        joined.chains.take([30, 2, 17]),
    )
    with pytest.raises(IndexError):
        folder.take([40])


def test_a_missing_track_is_encoded_with_one_notice_and_kept_within_a_budget(
    tmp_path, files, monkeypatch, caplog
):
    monkeypatch.setattr(folders, "_ROOM_FOR_ENCODED", 200)
    database, alphabet = ak.createdb(files, tmp_path / "db", alphabets=[]), Heights()
    caplog.set_level(logging.INFO)
    for _ in range(2):
        database.track(alphabet)
    assert alphabet.seen == 2 * database.residues - database.shard(0).residues
    assert caplog.text.count("--append --alphabet MODEL") == 1


def test_appending_leaves_old_shards_and_replacing_leaves_other_files(tmp_path, files, chains):
    path = tmp_path / "db"
    ak.createdb(files / "00.pdb", path, alphabets="aa")
    assert path.is_file()
    ak.createdb(sorted(files.iterdir())[1:], path, append=True)
    before = {shard: shard.stat().st_ino for shard in path.glob("*.shard")}
    save(path / "notes.txt", "mine")
    database = ak.createdb(chains, path, append=True)
    assert before == {shard: shard.stat().st_ino for shard in before}
    assert_same(database.chains, ak.open_database([files, chains]).chains)
    with pytest.raises(ak.InputError, match=r"two entries are named '07', from .*db and from .*07\.pdb"):
        ak.createdb(files / "07.pdb", path, append=True)
    database = ak.createdb([], path, alphabets=Heights(), append=True)
    assert [track.name for track in database.shard(3).stored] == ["aa", "heights"]
    assert len(ak.createdb(chains[0], path, alphabets=[])) == 1
    assert sorted(file.suffix for file in path.iterdir()) == [".json", ".shard", ".txt"]
    with pytest.raises(ak.InputError, match="replaced while in use"):
        database.shard(0)


def test_nothing_but_a_database_is_replaced(tmp_path, files):
    save(tmp_path / "x.unfinished/mine", "")
    for path in (files, save(tmp_path / "notes", "mine"), tmp_path / "x"):
        with pytest.raises(ak.InputError, match=r"not a database|rename this one"):
            ak.createdb(files / "00.pdb", path, alphabets=[])
    assert (len(contents(files)), (tmp_path / "notes").read_text()) == (40, "mine")
    assert contents(tmp_path / "x.unfinished") == {"mine": b""}


def test_twins_and_clashes_are_found_across_shards(tmp_path, files):
    for name in ("00", "39"):
        save(files / f"{name}.cif", cif(moved(helix(SEQUENCE[int(name) % 7 :]), 1)))
    inputs = [*sorted(files.glob("*.pdb")), *sorted(files.glob("*.cif")), files / "20.pdb"]
    assert_same(ak.createdb(inputs, tmp_path / "db", alphabets="aa").chains, ak.read_chains(inputs))
    with pytest.raises(ak.InputError, match=r"named '05', from .*in/05\.pdb and from .*other/05\.pdb"):
        ak.createdb([files, save(tmp_path / "other/05.pdb", pdb(helix()))], tmp_path / "db", alphabets="aa")
    assert len(ak.open_database(tmp_path / "db")) == 40


def test_a_killed_build_resumes_and_notices_what_changed(tmp_path, files, monkeypatch):
    script = f"""
import itertools, os, signal
import alphabetkit as ak
from alphabetkit.building import jobs, shards
jobs.SHARD_RESIDUES, jobs.JOB_BYTES = {SHARD_RESIDUES}, {JOB_BYTES}
write, count = shards._write, itertools.count()
shards._write = lambda *given: write(*given) if next(count) < 3 else os.kill(os.getpid(), signal.SIGKILL)
ak.createdb({str(files)!r}, {str(tmp_path / "db")!r}, alphabets="aa")
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=60).returncode == -signal.SIGKILL
    for name in ("db", "db.unfinished"):
        with pytest.raises(ak.InputError, match="is unfinished"):
            ak.open_database(tmp_path / name)
    written, write = [], shards._write
    monkeypatch.setattr(shards, "_write", lambda *given: written.append(write(*given)))

    def shards_written(name, **changes):
        shutil.copytree(tmp_path / "db.unfinished", tmp_path / f"{name}.unfinished")
        written.clear()
        ak.createdb(files, tmp_path / name, **{"alphabets": "aa"} | changes)
        return len(written)

    total = len(ak.createdb(files, tmp_path / "whole", alphabets="aa").starts) - 1
    assert shards_written("resumed") == total - 3
    assert contents(tmp_path / "resumed") == contents(tmp_path / "whole")
    assert shards_written("alphabets", alphabets=[]) == total
    assert shards_written("options", options=ak.ReadOptions(models="all")) == total
    save(files / "00.pdb", pdb(helix(SEQUENCE[::-1])))
    assert total - 3 < shards_written("edited") < total
    assert ak.open_database(tmp_path / "edited").chains[0].sequence == SEQUENCE[::-1]


def test_a_kill_while_a_folder_takes_the_place_of_a_file_loses_nothing(tmp_path, files, chains, monkeypatch):
    def rename(source, target):
        if source.name == "folder":
            raise KeyboardInterrupt
        os.rename(source, target)  # noqa: PTH104

    ak.createdb(chains[0], tmp_path / "db", alphabets=[])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "rename", rename)
        ak.createdb(files, tmp_path / "db", append=True)
    assert len(ak.createdb(files, tmp_path / "db", append=True)) == 41


def test_damaged_folders_are_named_as_such(tmp_path, files):
    database = ak.createdb(files, tmp_path / "db", alphabets=[])
    shutil.copy(*sorted(database.path.glob("*.shard"))[:2])
    with pytest.raises(ak.InputError, match=r"damaged .*another shard"):
        database.shard(1)
    manifest = tmp_path / "db" / folders.MANIFEST
    save(manifest, manifest.read_text().replace("true", "false"))
    with pytest.raises(ak.InputError, match=r"damaged .*manifest"):
        ak.open_database(tmp_path / "db")


def test_imported_letters_in_shards(tmp_path, files):
    letters = {chain.name: chain.sequence.lower() for chain in ak.read_chains(files)}
    ak.createdb(files, tmp_path / "db", alphabets="aa")
    ak.createdb([], tmp_path / "db", tracks={"mine": letters}, append=True)
    assert ak.encode(tmp_path / "db", "mine") == letters
    (mine,) = ak.open_database(tmp_path / "db").imported_alphabets()
    assert ak.encode(files / "33.pdb", mine) == {"33": letters["33"]}
    assert "mine" not in {entry.name for entry in ak.plugins()}


def test_many_files_are_opened_through_a_temporary_database(files, chains, monkeypatch):
    monkeypatch.setattr(temporary, "_BYTES_IN_MEMORY", 50_000)
    with temporary.opened(files / "00.pdb") as few, temporary.opened([files, chains], method="aa") as many:
        assert few.path is None
        assert_same(many.chains, ak.open_database([files, chains]).chains)
        assert [track.name for track in many.shard(0).stored] == ["aa"]
    assert not many.parts[0].path.exists()


def test_a_cluster_writes_the_bytes_of_one_process_though_a_worker_dies(
    tmp_path, files, cluster, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "more/x.pdb", pdb(helix()))
    inputs = [
        archive(files, Path("x.tar")),
        archive("more", Path("y.tar.gz")),
        save(Path("z.pdb"), pdb(helix())),
    ]
    aa = ak.get_alphabet("aa")
    refitted = aa.using(ak.Model({"matrix": aa.model["matrix"] + 1}))

    def die_once_before_a_record(flag):
        from alphabetkit.building.shards import Record

        def dying(record, shard, save=Record.save):
            with suppress(FileNotFoundError):
                flag.unlink()
                os.kill(os.getpid(), signal.SIGKILL)
            save(record, shard)

        Record.save = dying

    cluster.run(die_once_before_a_record, save(tmp_path / "flag", ""))
    for name, scheduler in (("alone", None), ("shared", cluster)):
        ak.createdb(inputs, name, alphabets="aa", scheduler=scheduler)
        ak.createdb(name, f"{name}2", alphabets=refitted, scheduler=scheduler)
    assert not (tmp_path / "flag").exists()
    assert contents(tmp_path / "alone") == contents(tmp_path / "shared")
    assert contents(tmp_path / "alone2") == contents(tmp_path / "shared2")
    with pytest.raises(ak.AlphabetkitError, match=r"the worker .* no alphabet is named 'heights'"):
        ak.createdb(inputs, "db", alphabets=ak.register(Heights()), scheduler=cluster)
    monkeypatch.setattr(aa, "version", 99)
    with pytest.raises(
        ak.AlphabetkitError, match=r"the worker .* another version or fit of the alphabet 'aa'"
    ):
        ak.createdb(inputs, "db", alphabets="aa", scheduler=cluster)


@pytest.mark.parametrize("append", [False, True])
def test_shards_that_lost_their_manifest_are_kept_and_can_be_gathered(tmp_path, files, chains, append):
    path = ak.createdb(files, tmp_path / "db", alphabets="aa").path
    (path / folders.MANIFEST).unlink()
    before = contents(path)
    with pytest.raises(ak.InputError, match=r"shards, but not its alphabetkit\.json"):
        ak.createdb(chains, path, append=append)
    assert contents(path) == before
    assert_same(ak.createdb(sorted(path.iterdir()), tmp_path / "new").chains, ak.read_chains(files))


def test_a_kill_while_an_empty_folder_is_filled_does_not_block_the_next_build(tmp_path, files, monkeypatch):
    def kill(*_):
        raise KeyboardInterrupt

    (tmp_path / "db").mkdir()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(output, "write_manifest", kill)
        ak.createdb(files, tmp_path / "db", alphabets=[])
    assert len(ak.createdb(files, tmp_path / "db", alphabets=[])) == 40
    assert {path.suffix for path in (tmp_path / "db").iterdir()} == {".shard", ".json"}


def test_any_kind_of_database_can_be_pickled(tmp_path, files, chains):
    def imported(chains):
        return {"mine": {chain.name: chain.sequence for chain in chains}}

    folder = ak.createdb(files, tmp_path / "db", alphabets=Heights(), tracks=imported(ak.read_chains(files)))
    joined = ak.open_database([ak.open_database(chains, tracks=imported(chains)), folder])
    assert len(pickle.dumps(folder)) < 2000
    for database in (folder, folder.shard(1), joined, joined.take([30, 2, 50, 1, 31])):
        database.track(Heights())
        copy = pickle.loads(pickle.dumps(database))
        assert (copy.path, copy.starts.tolist()) == (database.path, database.starts.tolist())
        assert_same(copy.chains, database.chains)
        np.testing.assert_array_equal(copy.track(Heights()), database.track(Heights()))
        assert ak.encode(copy, "mine") == imported(database.chains)["mine"]


def test_a_shard_that_is_written_over_is_noticed(tmp_path, files):
    database = ak.createdb(files, tmp_path / "db", alphabets="aa")
    taken = database.take([0, 39])
    database.check_unchanged()
    shutil.copy(database.shard(1).path, database.shard(0).path)
    for use in (database.check_unchanged, taken.check_unchanged, lambda: database.take([0])):
        with pytest.raises(ak.InputError, match="changed while it was open"):
            use()


def test_a_worker_refuses_another_database_of_the_same_size(tmp_path, chains):
    place = agreement.place_of(ak.createdb(chains, tmp_path / "db", alphabets=[]))
    assert_same(agreement.database_at(place).chains, chains)
    ak.createdb(chains[::-1], tmp_path / "db", alphabets=[])
    with pytest.raises(ak.InputError, match="another database at"):
        agreement.database_at(place)
    shutil.rmtree(tmp_path / "db")
    with pytest.raises(ak.InputError, match="cannot see"):
        agreement.database_at(place)
