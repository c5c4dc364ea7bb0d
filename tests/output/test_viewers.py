import os
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import alphabetkit as ak
from alphabetkit.output import viewers
from alphabetkit.searching.running import run_job
from alphabetkit.workflows.request import Request


def write(query, target, folder, most, **options):
    with Request([query], [target], "3di+aa", evalue=np.inf, **options).opened() as job:
        for scenes in run_job(job, viewers.as_scenes, most):
            viewers.write_scenes(scenes, folder, [query], [target])


def test_the_files_hold_the_best_hits_moved_onto_the_query(chains, tmp_path):
    write(chains[:1], chains, tmp_path, 3)
    hits = ak.search(chains[0], chains, method="3di+aa", evalue=np.inf, columns="target,u,t").to_pylist()
    paths = sorted(tmp_path.glob("*/hit*.cif"))
    for path, hit in zip(paths, hits[:3], strict=True):
        moved = chains[hit["target"]].ca @ np.reshape(hit["u"], (3, 3)).T + hit["t"]
        assert ak.read_chains(path).ca == pytest.approx(moved, abs=0.002)
    for script, verb in (("view.pml", "load"), ("view.cxc", "open")):
        opened = re.findall(rf"^{verb} ([\w.]+)", (paths[0].parent / script).read_text(), re.MULTILINE)
        assert opened == ["query.cif", *(path.name for path in paths)]


def test_awkward_names_give_distinct_files_inside_the_folder_and_no_commands(chains, tmp_path):
    names = ["../a; print(1)", "a/print 1", "é", "x" * 300]
    odd = ak.Chains.of([replace(chain, name=name) for chain, name in zip(chains[:4], names, strict=True)])
    write(odd, odd, tmp_path / "best", 1)
    assert {path.name for path in tmp_path.glob("*/*")} == {"a_print_1", "a_print_1-2", "entry", "x" * 80}
    assert all("print(" not in path.read_text() for path in tmp_path.glob("*/*/view.*"))


def test_a_folder_that_holds_files_is_refused(tmp_path):
    viewers.check_folder(tmp_path)
    (tmp_path / "mine").touch()
    for path in (tmp_path, tmp_path / "mine"):
        with pytest.raises(ak.InputError, match="new or empty folder"):
            viewers.check_folder(path)


@pytest.mark.skipif(not shutil.which("pymol"), reason="PyMOL is not on PATH")
def test_pymol_shows_only_the_chain_that_matched(shared, tmp_path):
    antibody = shared / "files" / "1igy.cif.gz"
    write(ak.read_chains(antibody)[1:2], antibody, tmp_path, 2)
    report = "print('shown', [cmd.get_chains(f'{name} and rep cartoon') for name in cmd.get_names()])"
    done = subprocess.run(
        ["pymol", "-cq", next(tmp_path.glob("*/view.pml")), "-d", report],
        env=os.environ | {"PATH": os.defpath + os.pathsep + os.environ["PATH"], "PYTHONPATH": ""},
        capture_output=True,
        text=True,
    )
    assert "shown [['A'], ['B'], ['D']]" in done.stdout and "Error" not in done.stdout + done.stderr
