"""Downloads from a server that the tests start, which can break off."""

import io
import shutil
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

import alphabetkit as ak
from foldseek_files import COLI, HELD, held


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        state = self.server.state
        if (data := state.files.get(self.path[1:])) is None:
            return self.send_error(404)
        tag, start = f'"{hash(data)}"', 0
        if self.headers["If-Range"] == tag:
            start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
        state.starts.append(start)
        self.send_response(206 if start else 200)
        self.send_header("ETag", tag)
        if state.gives_size:
            self.send_header("Content-Length", str(len(data) - start))
        self.end_headers()
        return self.wfile.write(data[start : state.cut])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:

        def download(name="PDB", **options):
            mirror = f"http://127.0.0.1:{http.server_port}/"
            return ak.download(name, tmp_path / "out" / "db", mirror=mirror, method="aa", **options)

        http.state = SimpleNamespace(files={}, starts=[], cut=None, gives_size=True, download=download)
        threading.Thread(target=http.serve_forever, args=(0.01,)).start()
        yield http.state
        http.shutdown()


def packed(folder, form, stem, first=(), keep=lambda name: True):
    """As they are published, with links that name the publisher's files."""
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        for member in first:
            archive.addfile(member, io.BytesIO())
        for path in sorted(folder.glob(f"{form}*")):
            if keep(path.name):
                archive.add(path, path.name.replace(form, stem))
    return data.getvalue()


def test_with_no_name_they_are_listed_and_a_wrong_one_is_corrected(server):
    assert len(ak.download()) == 12
    with pytest.raises(ak.InputError, match="Did you mean 'Alphafold/Swiss-Prot'"):
        server.download("alphafold/swissprot")
    with pytest.raises(ak.InputError, match=r"download failed.*404"):
        server.download()


def test_representatives_and_members(server, foldseek, tmp_path):
    for name, are_members in (("afdb50", False), ("afdb50clusearch", True)):
        server.files[f"{name}.tar.gz"] = packed(
            foldseek, "clustered", "afdb50", keep=lambda name, wanted=are_members: ("_seq" in name) == wanted
        )
    assert sorted(server.download("alphafold/uniprot50").chains.names) == ["one", "pair_A"]
    database = server.download("Alphafold/UniProt50", members=True)
    assert held(database) == HELD and database.taxonomy.lineage(562) == COLI
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["db"]
    with pytest.raises(ak.InputError, match="without its members"):
        server.download("Alphafold/UniProt50-minimal", members=True)


def test_a_list_of_files(server, foldseek):
    server.files = {
        path.name.replace("floats", "highquality_clust30"): path.read_bytes()
        for path in foldseek.glob("floats*")
    }
    server.files["foldseekdb.txt"] = "\n".join(f"http://127.0.0.1/{name}" for name in server.files).encode()
    server.gives_size = False
    with pytest.raises(ak.InputError, match="gives no size"):
        server.download("ESMAtlas30")
    server.gives_size = True
    assert held(server.download("ESMAtlas30")) == HELD


@pytest.mark.parametrize("then", ["resumes", "changed", "no size"])
def test_a_cut_off_download_is_not_taken_for_a_whole_one(server, foldseek, tmp_path, then):
    data = server.files["pdb100.tar.gz"] = packed(foldseek, "plain", "pdb")
    server.cut, server.gives_size = len(data) - 3, then != "no size"
    with pytest.raises(ak.InputError, match="cut off"):
        server.download()
    assert not (tmp_path / "out" / "db").exists()
    server.cut = None
    if then == "changed":
        server.files["pdb100.tar.gz"] = packed(foldseek, "floats", "pdb")
    assert held(server.download()) == HELD
    assert server.starts[-1] == (len(data) - 4 if then == "resumes" else 0)


def test_nothing_is_fetched_without_room(server, foldseek, tmp_path, monkeypatch):
    server.files["pdb100.tar.gz"] = packed(foldseek, "plain", "pdb")
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=5000))
    with pytest.raises(ak.InputError, match="are free"):
        server.download()
    assert not list((tmp_path / "out").iterdir())


def test_no_member_lands_outside(server, foldseek, tmp_path):
    (precious := tmp_path / "precious").write_text("mine")
    for name in ("../../../precious", str(precious)):
        server.files["pdb100.tar.gz"] = packed(foldseek, "plain", "pdb", [tarfile.TarInfo(name)])
        with pytest.raises(ak.InputError, match="outside its folder"):
            server.download()
    link = tarfile.TarInfo("pdb")
    link.type, link.linkname = tarfile.SYMTYPE, str(precious)
    server.files["pdb100.tar.gz"] = packed(foldseek, "plain", "pdb", [link])
    assert held(server.download()) == HELD and precious.read_text() == "mine"
