"""The command line as a process: signals, standard streams and full disks."""

import os
import resource
import shlex
import signal
import subprocess
import sys
from importlib import metadata

import pytest

from alphabetkit.atomic import scratch_folder
from structure_files import SEQUENCE, helix, pdb, save

PROGRAM = shlex.join([sys.executable, "-m", "alphabetkit"])
ENCODE = f"{PROGRAM} encode x.pdb --alphabet aa"
FASTA = f">x\n{SEQUENCE}\n"


@pytest.fixture
def shell(tmp_path):
    save(tmp_path / "x.pdb", pdb(helix(SEQUENCE)))
    return lambda line, **more: subprocess.run(
        line, shell=True, cwd=tmp_path, capture_output=True, text=True, **more
    )


def test_version(shell):
    assert shell(f"{PROGRAM} --version").stdout == f"alphabetkit {metadata.version('alphabetkit')}\n"


@pytest.mark.parametrize("redirection", ["2>&-", "2>&- <&-", "2</dev/null"])
def test_closed_standard_error_fails_nothing(shell, tmp_path, redirection):
    (tmp_path / "bad.pdb").write_text("worth a warning")
    done = shell(f"{PROGRAM} encode x.pdb bad.pdb --alphabet aa {redirection}")
    assert (done.returncode, done.stdout) == (0, FASTA)


def test_closed_standard_output_fails_only_what_writes_there(shell, tmp_path):
    done = shell(f"{ENCODE} >&-")
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and "standard output" in done.stderr
    assert shell(f"{ENCODE} -o out >&-").returncode == 0 and (tmp_path / "out").read_text() == FASTA


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "link"])
def test_an_open_file_is_written_where_it_stands(shell, tmp_path, name):
    (tmp_path / "link").symlink_to("/dev/stdout")
    shell(f"(echo a; {ENCODE} -o {name}; echo b) >log; {ENCODE} -o {name} >>log")
    assert (tmp_path / "log").read_text() == f"a\n{FASTA}b\n{FASTA}"


@pytest.mark.parametrize(("ending", "name"), [("-o letters", "letters"), (">letters", "standard output")])
def test_a_failed_write_names_the_file(shell, ending, name):
    done = shell(f"{ENCODE} {ending}", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5, 5)))
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and name in done.stderr


def test_a_disabled_compiler_is_explained(shell):
    done = shell(f"NUMBA_DISABLE_JIT=1 {PROGRAM} search x.pdb x.pdb")
    assert done.returncode == 1 and done.stderr.startswith("alphabetkit: error: NUMBA_DISABLE_JIT is set")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_removes_the_partial_output_and_keeps_the_old_one(tmp_path, number):
    os.mkfifo(tmp_path / "x.pdb")
    (tmp_path / "hits").write_text("old")
    command = [*shlex.split(PROGRAM), "search", "x.pdb", "x.pdb", "-o", "hits"]
    with (
        subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE) as process,
        (tmp_path / "x.pdb").open("w"),  # returns once the search is waiting to read it
    ):
        process.send_signal(number)
        assert (process.wait(60), process.stderr.read()) == (128 + number, b"")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["hits", "x.pdb"]
    assert (tmp_path / "hits").read_text() == "old"


def test_a_scratch_folder_that_cannot_be_removed_fails_nothing(tmp_path, monkeypatch, caplog):
    def busy(*args, **named):
        raise OSError("Device or resource busy")

    with scratch_folder(tmp_path) as folder:
        (folder / "file").touch()
    assert not folder.exists()
    with monkeypatch.context() as nfs, scratch_folder(tmp_path) as folder:
        nfs.setattr(os, "rmdir", busy)
    assert f"could not remove {folder}" in caplog.text
