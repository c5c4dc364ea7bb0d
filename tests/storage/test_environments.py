"""Databases where nothing is writable, under two threads, and in a forked child."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import alphabetkit as ak
from structure_files import helix, pdb, save


def run(script, **options):
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=300, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_a_read_only_installation_and_home(tmp_path):
    site = tmp_path / "site"
    for package in map(__import__, ("alphabetkit", "alphabetkit_3di")):
        source = Path(package.__file__).parent
        shutil.copytree(source, site / source.name, ignore=shutil.ignore_patterns("__pycache__"))
    # Permissions do not stop root, but a file in the place of every cache folder does.
    for module in list(site.rglob("__init__.py")):
        module.with_name("__pycache__").touch()
    environment = {"PYTHONPATH": str(site), "HOME": os.devnull, "PATH": os.environ["PATH"]}
    path = save(tmp_path / "x.pdb", pdb(helix()))
    script = "import alphabetkit as ak; print(ak.__file__, ak.encode('x.pdb', '3di')['x'])"
    location, letters = run(script, cwd=tmp_path, env=environment)
    assert location.startswith(str(site))
    assert letters == ak.encode(path, "3di")["x"]


def test_one_open_database_under_two_threads_and_in_a_forked_child(tmp_path, chains):
    ak.createdb(chains, tmp_path / "db", alphabets="3di")
    script = """
import multiprocessing
from concurrent.futures import ThreadPoolExecutor
import alphabetkit as ak

database = ak.open_database("db")

def scores(_):
    return ak.search(database, database, method="3di+aa", columns="query,target,bits", threads=2).to_pydict()

first, second = ThreadPoolExecutor(2).map(scores, range(2))
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(first == second == pool.apply(scores, [0]), len(set(first["query"])))
"""
    assert run(script, cwd=tmp_path) == ["True", "12"]
