import errno
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import alphabetkit as ak
from plugin_tools import forget_registrations  # noqa: F401
from structure_files import SEQUENCE, Heights, assert_same, helix, pdb, save


def track_names(database):
    return [track.name for track in database.stored]


def test_by_default_the_alphabets_of_default_are_stored(tmp_path, chains):
    database = ak.createdb(chains, tmp_path / "db")
    assert_same(database.chains, chains)
    assert track_names(database) == [alphabet.name for alphabet in ak.load_method("default").alphabets]


def test_adding_entries_and_alphabets(tmp_path, chains):
    path, heights = tmp_path / "db", ak.register(Heights())
    ak.createdb(chains.take(range(11)), path, alphabets="heights", append=True)
    heights.seen = 0
    database = ak.createdb(chains[11], path, append=True)
    assert heights.seen < chains.residues / 2
    assert (database.chains.names, track_names(database)) == (chains.names, ["heights"])
    database = ak.createdb([], path, alphabets=["aa"], append=True)
    assert sorted(track_names(database)) == ["aa", "heights"]
    np.testing.assert_array_equal(database.stored[0].load(), ak.encode_track(heights, chains))
    with pytest.raises(ak.InputError, match="two entries are named"):
        ak.createdb(chains[3], path, append=True)


def test_adding_entries_never_drops_or_swaps_the_letters_of_another_fit(tmp_path, chains):
    refitted = ak.register(Heights()).using(ak.Model({"edges": np.ones(2)}))
    ak.createdb(chains[0], tmp_path / "db", alphabets=refitted)
    with pytest.raises(ak.InputError, match="'heights' of a fit that is not installed"):
        ak.createdb(chains[1], tmp_path / "db", append=True)
    (track,) = ak.createdb(chains[1], tmp_path / "db", alphabets=refitted, append=True).stored
    assert track.fingerprint == refitted.fingerprint


def test_jobs_that_add_at_once_lose_nothing(tmp_path, chains):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda chain: ak.createdb(chain, tmp_path / "db", alphabets=[], append=True), chains))
    assert sorted(ak.open_database(tmp_path / "db").chains.names) == sorted(chains.names)


def test_a_mistyped_name_is_refused_before_any_file_is_read(tmp_path):
    bad = save(tmp_path / "x.pdb", "<html>")
    with pytest.raises(ak.PluginError, match="Did you mean '3di'"):
        ak.createdb(bad, tmp_path / "db", alphabets="3dii")
    with pytest.raises(ak.PluginError, match="Did you mean '3di'"):
        ak.encode(bad, "3dii")


def test_merging_keeps_tracks_whose_plugin_is_absent(tmp_path, chains):
    for name, indexes in (("a", range(5)), ("b", range(5, 12))):
        ak.createdb(chains.take(indexes), tmp_path / name, alphabets=Heights())
    (track,) = ak.createdb([tmp_path / "a", tmp_path / "b"], tmp_path / "db", alphabets=[]).stored
    np.testing.assert_array_equal(track.load(), ak.encode_track(Heights(), chains))


def test_imported_letters_are_never_dropped(tmp_path):
    path, a, b = tmp_path / "db", *(save(tmp_path / f"{name}.pdb", pdb(helix("ACDE"))) for name in "ab")
    ak.createdb(a, path, alphabets=[], tracks={"mine": {"a": "xxyy"}})
    with pytest.raises(ak.InputError, match=r"'mine' .* no entry named 'b'"):
        ak.createdb(b, path, append=True)
    ak.createdb(b, path, tracks={"mine": {"b": "wwzz"}}, append=True)
    assert ak.encode(path, "mine") == {"a": "xxyy", "b": "wwzz"}
    with pytest.raises(ak.InputError, match="cannot hold both"):
        ak.createdb(save(tmp_path / "c.fasta", ">c\nMKV\n"), path, append=True)


def test_the_output_is_never_an_input(tmp_path):
    structure, letters = (
        save(tmp_path / "in/x.pdb", pdb(helix())),
        save(tmp_path / "x.fasta", f">x\n{SEQUENCE}\n"),
    )
    database = ak.createdb(tmp_path / "in", tmp_path / "in/db", alphabets=[])
    (tmp_path / "link").symlink_to(structure)
    cases = [(structure, tmp_path / "link"), (tmp_path / "in", structure), (database, tmp_path / "in/db")]
    for inputs, output in [*cases, (f"mine={letters}", letters)]:
        with pytest.raises(ak.InputError, match="would overwrite"):
            ak.createdb(inputs, output, alphabets=[])
        with pytest.raises(ak.InputError, match="would overwrite"):
            ak.encode(inputs, "aa", output=output)
    with pytest.raises(ak.InputError, match="a structure file's name"):
        ak.createdb(letters, structure)
    assert (
        len(ak.createdb(tmp_path / "in", tmp_path / "in/db", alphabets=[])) == 1
    )  # an earlier output is no input


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_old_database(tmp_path, chains, monkeypatch, failure):
    def fail(_):
        raise failure

    ak.createdb(chains[0], tmp_path / "db", alphabets=[])
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(failure)):
        ak.createdb(chains[1], tmp_path / "db", append=True)
    assert os.listdir(tmp_path) == ["db"]  # noqa: PTH208
    assert ak.open_database(tmp_path / "db").chains.names == chains.names[:1]


def test_the_commands(tmp_path):
    def run(*arguments):
        command = [sys.executable, "-c", "from alphabetkit.cli.app import main; main()", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)

    save(tmp_path / "in/x.pdb", pdb(helix(), helix("ACDE", "B", shift=20)))
    save(tmp_path / "in/bad.pdb", "<html>")
    save(tmp_path / "mine.fasta", ">x_B\nceec\n")
    made = run(
        "createdb", "in", "-o", "db", "--alphabet", "aa", "--chains", "B", "--track", "mine=mine.fasta"
    )
    assert made.returncode == 0
    assert "skipped 1 of 2 files" in made.stderr
    assert run("encode", "db", "--alphabet", "mine").stdout == ">x_B\nceec\n"
    stopped = run("encode", "in", "--alphabet", "aa", "--strict")
    assert (stopped.returncode, stopped.stdout) == (1, "")
    assert stopped.stderr.startswith("alphabetkit: error: in/bad.pdb: not a format")


@pytest.mark.parametrize("append", [False, True])
def test_the_old_database_stays_when_most_files_are_unreadable(tmp_path, chains, append):
    before = ak.createdb(chains, tmp_path / "db", alphabets=[]).path.read_bytes()
    for name, text in (("a", pdb(helix())), ("b", "<html>"), ("c", "<html>")):
        save(tmp_path / f"in/{name}.pdb", text)
    with pytest.raises(ak.InputError, match="2 of 3 files are unreadable"):
        ak.createdb(tmp_path / "in", tmp_path / "db", alphabets=[], append=append)
    assert (tmp_path / "db").read_bytes() == before
