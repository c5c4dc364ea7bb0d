import hashlib
import io
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

import alphabetkit as ak
from alphabetkit.datasets import scope40
from alphabetkit.datasets.splits import scope_splits
from dataset_folders import lines
from structure_files import atoms_of, pdb

LABELS = {"d1aaaa_": "a.1.1.1", "d1bbba_": "b.1.1.1", "d1ccc.1": "b.40.1.1", "d1ddda_": "b.1.1.1"}


@pytest.fixture
def served(tmp_path, monkeypatch, chains):
    """A folder that a server on this machine offers in place of the public files."""
    folder = tmp_path / "served"
    folder.mkdir()
    first, second = atoms_of(chains[0]), atoms_of(chains[1])
    files = {"d1aaaa_": pdb(first), "d1bbba_": pdb(second), "d1ddda_": pdb(second), "d1zzza_": pdb(first)}
    files["d1ccc.1"] = pdb(first, atoms_of(chains[2], "B"))
    with tarfile.open(folder / "scop40pdb.tar.gz", "w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(f"pdb/{name}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    labels = lines(LABELS.items()).encode()
    (folder / "scop_lookup.fix.tsv").write_bytes(labels)
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setattr(scope40, "LABELS_SHA256", hashlib.sha256(labels).hexdigest())
    monkeypatch.setenv(scope40.MIRROR_VARIABLE, f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setenv(scope40.CACHE_VARIABLE, str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield folder
    server.shutdown()
    server.server_close()


def test_it_is_downloaded_once_and_split_by_the_projects_folds(served, tmp_path, chains):
    pytest.importorskip("tmtools")
    data = ak.load_dataset("scope40")
    splits = dict(zip(data.chains.names, data.splits, strict=True))
    assert splits == {"d1aaaa_": "test", "d1bbba_": "train", "d1ccc.1": "validation", "d1ddda_": "train"}
    assert data.chains[data.chains.names.index("d1ccc.1")].sequence == chains[0].sequence + chains[2].sequence
    assert len(data.training_set().columns) == len(chains[1])
    for path in served.iterdir():
        path.unlink()
    again = ak.load_dataset("scope40")
    assert np.array_equal(again.chains.ca, data.chains.ca)
    assert ak.load_dataset(tmp_path / "cache" / "scope40").alignments == data.alignments


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("scop_lookup.fix.tsv", lambda data: data + b"x"),
        ("scop40pdb.tar.gz", lambda data: data[: len(data) // 2]),
        ("scop40pdb.tar.gz", lambda data: b"<html>Moved</html>"),
        ("scop40pdb.tar.gz", None),
    ],
)
def test_a_failed_download_is_not_kept(served, name, damage):
    whole = (served / name).read_bytes()
    if damage:
        (served / name).write_bytes(damage(whole))
    else:
        (served / name).unlink()
    with pytest.raises(ak.InputError, match=r"scope40|scop40pdb"):
        ak.load_dataset("scope40")
    (served / name).write_bytes(whole)
    assert len(ak.load_dataset("scope40")) == len(LABELS)


def test_the_held_out_folds_are_those_of_the_scope_set(shared):
    import pyarrow.parquet as pq

    table = pq.read_table(shared / "scope" / "domains.parquet", columns=["sccs", "split"]).to_pydict()
    assert scope_splits(np.array(table["sccs"])).tolist() == table["split"]
