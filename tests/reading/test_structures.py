"""Many files at once: folders, archives, clashes, bad files and worker processes."""

import gzip
import io
import logging
import os
import subprocess
import sys
import tarfile
import threading
import zipfile

import pytest

import alphabetkit as ak
from structure_files import SEQUENCE, assert_same, cif, helix, moved, pdb, save, sequences

PDB = pdb(helix())
FILES = {
    "a.pdb": PDB.encode(),
    "deep/er/b.cif.gz": gzip.compress(cif(helix("ACDEF")).encode()),
    "deep/d1o7d.1": pdb(helix("GHIKL")).encode(),
    "deep/README.md": b"# Notes\n",
    "deep/pae.json": b'[{"predicted_aligned_error": []}]',
    "deep/._a.pdb": b"\0\5\x16\7",
    ".ipynb_checkpoints/a.pdb": PDB.encode(),
}
FOUND = {"a": SEQUENCE, "b": "ACDEF", "d1o7d.1": "GHIKL"}


def tar(files, mode="w"):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode=mode) as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return stream.getvalue()


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    """Enough files for worker processes."""
    folder = tmp_path_factory.mktemp("many")
    for k in range(400):
        save(folder / f"{k:03}.pdb", pdb(helix(SEQUENCE[k % 15 :], shift=k)))
    return folder


def test_nested_folders_with_other_files_and_a_loop(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    for name, data in FILES.items():
        save(tmp_path / name, data)
    (tmp_path / "deep/loop").symlink_to(tmp_path)
    assert sequences(tmp_path, strict=True) == FOUND
    assert "not structures: 2" in caplog.text


@pytest.mark.parametrize(("name", "mode"), [("x.tar", "w"), ("x.TGZ", "w:gz"), ("x", "w:xz")])
def test_tar_archives_are_streamed(tmp_path, name, mode):
    assert sequences(save(tmp_path / name, tar(FILES, mode)), strict=True) == FOUND
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_zip_archive_in_a_folder(tmp_path):
    with zipfile.ZipFile(tmp_path / "x.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in FILES.items():
            archive.writestr(name, data)
    assert sequences(tmp_path, strict=True) == FOUND


@pytest.mark.parametrize("end", [5000, 8704, 8800], ids=["in a file", "between files", "in a header"])
def test_a_cut_archive_is_an_error(tmp_path, end):
    with pytest.raises(ak.InputError, match=r"x\.tar: damaged or cut off"):
        ak.read_chains(save(tmp_path / "x.tar", tar(FILES)[:end]))


@pytest.mark.parametrize("order", [1, -1])
def test_of_twins_the_mmcif_is_read(tmp_path, order):
    twins = [("AF-1.pdb.gz", gzip.compress(PDB.encode())), ("AF-1.cif", cif(moved(helix(), 1)).encode())]
    chains = ak.read_chains(save(tmp_path / "x.tar", tar(dict(twins[::order]))))
    assert chains.names == ["AF-1"]
    assert chains.ca[0, 0] == pytest.approx(3.28)


@pytest.mark.parametrize(("name", "data"), [("a.ent", PDB), ("a.cif", cif(helix("ACDEF")))])
def test_any_other_clash_names_both_sources(tmp_path, name, data):
    paths = [save(tmp_path / "a.pdb", PDB), save(tmp_path / name, data)]
    with pytest.raises(ak.InputError, match="two entries are named 'a'") as raised:
        ak.read_chains(tmp_path)
    assert all(str(path) in str(raised.value) for path in paths)


def test_files_of_one_name_are_told_apart_by_their_folders_in_one_input(tmp_path):
    files = {name: PDB.encode() for name in ("a.pdb", "one/a.pdb", "one/b.pdb", "two/deep/a.pdb")}
    paths = [save(tmp_path / "job" / name, data) for name, data in files.items()]
    for source in (tmp_path / "job", save(tmp_path / "job.tgz", tar(files, "w:gz"))):
        for chains in (ak.read_chains(source), ak.createdb(source, tmp_path / "db", alphabets=[]).chains):
            assert chains.names == chains.files == ["a", "one/a", "b", "two/deep/a"]
    with pytest.raises(ak.InputError, match=r"two entries are named 'a', from .*job/a\.pdb and .*one/a\.pdb"):
        ak.read_chains(paths)


def test_pqr_gives_way_to_the_file_that_it_was_made_from(tmp_path):
    save(tmp_path / "a.pdb", PDB)
    save(tmp_path / "a.pqr", pdb(moved(helix(), 1)))
    assert ak.read_chains(tmp_path).ca[0, 0] == pytest.approx(2.28)


@pytest.mark.parametrize("mode", ["w", "w:gz", "w:bz2"])
def test_archives_joined_end_to_end(tmp_path, mode):
    both = tar({"a.pdb": PDB.encode()}, mode) + tar({"b.pdb": PDB.encode()}, mode)
    assert list(sequences(save(tmp_path / "x.tar", both))) == ["a", "b"]


@pytest.mark.parametrize("held", [1, 2**25], ids=["large", "small"])
@pytest.mark.parametrize("mode", ["w", "w:gz"])
def test_a_skipped_archive_leaves_nothing_behind(tmp_path, monkeypatch, caplog, mode, held):
    monkeypatch.setattr("alphabetkit.reading.archives._HELD_BYTES", held)
    data = tar({f"{k}.pdb": pdb(helix(shift=k)).encode() for k in range(60)}, mode)
    save(tmp_path / "in/cut.tar", data[: len(data) * 3 // 4])
    save(tmp_path / "in/whole.tar", tar({"a.pdb": PDB.encode(), "b.pdb": PDB.encode()}, mode))
    assert list(sequences(tmp_path / "in")) == ["a", "b"]
    assert ak.createdb(tmp_path / "in", tmp_path / "db", alphabets=[]).chains.names == ["a", "b"]
    assert caplog.text.count("cut.tar: damaged or cut off") == 2


def test_a_file_named_twice_is_read_once(tmp_path):
    assert sequences([save(tmp_path / "a.pdb", PDB), tmp_path]) == {"a": SEQUENCE}


def test_names_fit_in_one_cell(tmp_path):
    for name in ("a\tb\n.pdb", "β 1.pdb", os.fsdecode(b"\xff.pdb")):
        save(tmp_path / name, PDB)
    assert list(sequences(tmp_path)) == ["a_b_", "β 1", "_"]


def test_a_pipe(tmp_path):
    os.mkfifo(tmp_path / "x")
    threading.Thread(target=(tmp_path / "x").write_text, args=(PDB,), daemon=True).start()
    assert ak.open_database(tmp_path / "x").chains[0].sequence == SEQUENCE


def test_missing_and_empty_inputs(tmp_path):
    with pytest.raises(ak.InputError, match="no structure files"):
        ak.read_chains(tmp_path)
    with pytest.raises(ak.InputError, match="typo: no such file"):
        ak.read_chains([save(tmp_path / "a.pdb", PDB), tmp_path / "typo"])


def test_a_bad_file_among_many_is_named_skipped_and_counted(many, tmp_path, caplog):
    inputs = [many, save(tmp_path / "bad.pdb", "<html>")]
    assert len(ak.read_chains(inputs, threads=2)) == 400
    assert "bad.pdb: not a format" in caplog.text
    assert "skipped 1 of 401 files" in caplog.text
    with pytest.raises(ak.InputError, match=r"bad\.pdb"):
        ak.read_chains(inputs, options=ak.ReadOptions(strict=True), threads=1)


def test_workers_give_the_same_chains_and_a_small_job_starts_none(many, monkeypatch):
    started, popen = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(popen(*a, **k)) or started[-1])
    ak.read_chains(many / "000.pdb", threads=2)
    alone = ak.read_chains(many, threads=1)
    assert not started
    assert_same(ak.read_chains(many, threads=2), alone)
    assert len(started) == 2
    assert all(worker.returncode is not None for worker in started)


def test_a_script_with_no_main_guard_two_threads_and_a_forked_child(many, tmp_path):
    script = f"""
import multiprocessing, sys
from concurrent.futures import ThreadPoolExecutor
import alphabetkit as ak

def count(_):
    return len(ak.read_chains({str(many)!r}, threads=2))

print(*ThreadPoolExecutor(2).map(count, range(2)), flush=True)
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply(count, [0]), sorted({{"numba", "gemmi", "pyarrow", "scipy"}} & set(sys.modules)))
"""
    command = [sys.executable, save(tmp_path / "script.py", script)]
    assert subprocess.run(command, capture_output=True, text=True, timeout=120).stdout == "400 400\n400 []\n"
