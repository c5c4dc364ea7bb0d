"""Letters computed elsewhere, and what ``encode`` writes."""

import io
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import alphabetkit as ak
from structure_files import Heights, save


def fasta(letters):
    return "".join(f">{name}\n{text}\n" for name, text in letters.items())


@pytest.mark.parametrize(
    ("shape", "file"),
    [
        (shape, file)
        for shape in [(20, 1), (52, 1), (4096, 1), (32, 3)]
        for file in ("x.fasta", "x.fasta.gz", "x.npz")
    ]
    + [((None, 1), "x.npz")],
)
def test_what_encode_writes_can_be_read_back(tmp_path, chains, shape, file):
    alphabet = Heights("heights", *shape)
    ak.encode(chains, alphabet, output=tmp_path / file)
    returned = ak.encode(chains, alphabet)
    assert [len(returned[name]) for name in chains.names] == chains.lengths.tolist()
    imported = ak.import_track("again", tmp_path / file)
    assert (imported.parts, imported.size is None) == (alphabet.parts, alphabet.size is None)
    backwards = chains.take(np.arange(len(chains))[::-1])
    np.testing.assert_array_equal(ak.encode_track(imported, backwards), ak.encode_track(alphabet, backwards))


def test_the_forms_of_fasta():
    chain = ak.Chain("x", "AA", {"ca": (np.array([[0, 1, 2], [4, 5, 6]]) + 0.5) / 37})

    def written(*shape):
        ak.encode(chain, Heights("heights", *shape), output=(stream := io.BytesIO()))
        return stream.getvalue().decode()

    assert [written(20), written(100), written(20, 3)] == [">x\nAE\n", ">x\n0 4\n", ">x\n0:1:2 4:5:6\n"]
    with pytest.raises(ak.InputError, match=r"\.npz"):
        written(None)


@pytest.mark.parametrize(
    "text",
    [
        ">a\nxyz\n>b\nzz",
        "\n; a comment\n>a first one\r\nxy\r\nz \r\n\r\n> b\tsecond\r\nz z\r\n".encode("utf-8-sig"),
        ">b\nzz\n>c\ny\n>a\nxyz\n".encode("utf-16"),
        ">data/a.pdb\nxyz\n>data/b.cif.gz\nzz\n",
        ">a\n0, 1,\n2\n>b\n2\t2\n",
    ],
)
def test_fasta_as_people_save_it(tmp_path, text):
    chains = ak.Chains.of([ak.Chain("a", "MKV", {}), ak.Chain("b", "GG", {})])
    alphabet = ak.import_track("mine", save(tmp_path / "x", text))
    assert ak.encode_track(alphabet, chains).tolist() == [0, 1, 2, 2, 2]


def test_a_name_with_a_space_needs_a_record_of_that_whole_name(tmp_path):
    alphabet = ak.import_track("mine", save(tmp_path / "x", ">model 1\nxyz\n"))
    assert ak.encode(ak.Chain("model 1", "MKV", {}), alphabet) == {"model 1": "xyz"}
    with pytest.raises(ak.InputError, match="no entry named 'model 2'"):
        ak.encode(ak.Chain("model 2", "MKV", {}), alphabet)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("xyz\n", "expected FASTA"),
        (">a\nxyz\n>a\nzzz\n", "two entries are named 'a'"),
        (">a\n>b\nzzz\n", "'a' has 0 residues"),
        (">a\nxy>b\nzzz\n", "joined"),
        (">a\n1:2 3\n", "whole number"),
        (">b\nxyz\n", "no entry named 'a'"),
        (">a\n<xyz/\n", "5 residues for 'a', and its chain has 3; remove the start and end"),
        ({"a": [0, -1, 2]}, "found -1"),
        ({"a": [0, 1, 20_000]}, "limit of 16,383"),
        ({"a": np.full((3, 2), np.nan)}, "finite"),
        ({"a": np.zeros((3, 2)), "b": np.zeros((3, 4))}, "unlike 'a'"),
        ({"a": np.array([1, None, 2])}, "npz file|expected integers"),
    ],
)
def test_bad_letters_name_their_cause(tmp_path, source, message):
    if isinstance(source, dict):
        np.savez(tmp_path / "x.npz", **source)
    with pytest.raises(ak.InputError, match=message):
        alphabet = ak.import_track(
            "mine", tmp_path / "x.npz" if isinstance(source, dict) else save(tmp_path / "x", source)
        )
        ak.encode_track(alphabet, ak.Chains.of([ak.Chain("a", "MKV", {})]))


def test_sizes_symbols_and_names(tmp_path):
    assert ak.import_track("mine", {"a": [0, 4090]}).size == 4096
    assert ak.import_track("mine", {"a": [0, 3]}, size=16).size == 16
    declared = ak.import_track("mine", {"a": "HE"}, symbols="HEC")
    assert ak.encode_track(declared, ak.Chains.of([ak.Chain("a", "AA", {})])).tolist() == [0, 1]
    with pytest.raises(ak.InputError, match="found 'G'"):
        ak.import_track("mine", {"a": "HG"}, symbols="HEC")
    with pytest.raises(ak.InputError, match="already named"):
        ak.import_track("3di", {"a": "DD"})
    np.save(tmp_path / "a.npy", np.ones((1, 3, 8), np.float16))
    assert ak.encode(ak.Chain("a", "MKV", {}), ak.import_track("mine", tmp_path))["a"].shape == (3, 8)


def test_queries_targets_and_a_model_agree_on_what_a_character_is():
    queries, targets = (ak.open_database([], tracks={"mine": {"x": text}}) for text in ("bd", "abc"))
    (alphabet,) = ak.load_method("mine", databases=[queries, targets]).alphabets
    assert (queries.track(alphabet).tolist(), targets.track(alphabet).tolist()) == ([1, 3], [0, 1, 2])
    fitted = alphabet.using(ak.Model(settings={"size": 3, "symbols": "dcb"}))
    assert queries.track(fitted).tolist() == [2, 0]
    with pytest.raises(ak.InputError, match="expected letters from DCB, found 'A'"):
        targets.track(fitted)


def test_a_plugins_letters_need_no_coordinates(tmp_path, chains):
    letters = ak.encode(chains, "3di")
    path = save(tmp_path / "3di.fasta", fasta({name: text.lower() for name, text in letters.items()}))
    amino = save(tmp_path / "aa.fasta", fasta({chain.name: chain.sequence + "*" for chain in chains}))
    ak.createdb(amino, tmp_path / "db", tracks={"3di": path})
    assert ak.encode(tmp_path / "db", "3di") == letters
    method = {"gap_open": 10, "gap_extend": 1, "channel": [{"scorer": "3di"}, {"scorer": "aa"}]}
    assert (
        ak.search(tmp_path / "db", tmp_path / "db", method=method).to_pydict()["bits"]
        == (ak.search(chains, chains, method=method).to_pydict()["bits"])
    )
    with pytest.raises(ak.InputError, match="3di=FILE"):
        ak.encode(path, "3di")
    with pytest.raises(ak.InputError, match="needs amino acids"):
        ak.encode(f"3di={path}", "aa")


def test_searching_4096_codes_with_no_plugin_and_no_coordinates(tmp_path):
    random = np.random.default_rng(0)
    targets = {f"t{k}": random.integers(4096, size=80) for k in range(20)}
    np.savez(tmp_path / "tokens.npz", **targets)
    ak.createdb(tmp_path / "tokens.npz", tmp_path / "db")
    query = save(tmp_path / "q.fasta", fasta({"q": " ".join(map(str, targets["t7"][10:50]))}))
    best = ak.search(f"tokens={query}", tmp_path / "db", method="tokens").to_pylist()[0]
    assert (best["target"], best["tstart"], best["tend"]) == ("t7", 11, 50)


def test_searching_embeddings_with_no_plugin_and_no_fit():
    random = np.random.default_rng(0)
    targets = {f"t{k}": 5 + random.normal(size=(80, 48)) for k in range(20)}
    query = {"q": targets["t7"][10:50] + random.normal(size=(40, 48))}
    databases = (ak.open_database([], tracks={"vectors": entries}) for entries in (query, targets))
    best, second = ak.search(*databases, method="vectors").to_pylist()[:2]
    assert (best["target"], best["tstart"], best["tend"]) == ("t7", 11, 50)
    assert best["bits"] > 5 * second["bits"]


def test_a_track_that_would_not_be_used_is_refused(tmp_path, chains):
    path = save(tmp_path / "x.fasta", fasta(ak.encode(chains, "3di")))
    others = save(tmp_path / "y.fasta", ">y\nDD\n")
    installed = ak.get_alphabet("3dn")
    refitted = installed.using(replace(installed.model, settings={**installed.model.settings, "other": 1}))
    letters = {"3dn": ak.encode(chains, installed)}
    database = ak.createdb(chains, tmp_path / "db", alphabets=[], tracks={"mine": path})
    for use, message in (
        (
            lambda: ak.encode([chains, f"3Di={path}"], "3di"),
            "'3Di' would not be used; expected a track of 3di",
        ),
        (lambda: ak.encode([database, f"mine={others}"], "mine"), "expected the name of an entry"),
        (lambda: ak.createdb([], database.path, tracks={"mine": others}, append=True), "name of an entry"),
        (lambda: ak.createdb(chains, tmp_path / "new", alphabets=refitted, tracks=letters), "another fit"),
    ):
        with pytest.raises(ak.InputError, match=message):
            use()
    assert ak.encode([chains, f"3di={path}"], "3di") == ak.encode([chains, f"mine={path}"], "mine")


def test_imported_alphabets_travel_with_their_database(builtin, tmp_path, cluster):
    database = ak.createdb(
        builtin.chains, tmp_path / "db", alphabets=[], tracks={"mine": ak.encode(builtin.chains, "3di")}
    )
    data, queries = replace(builtin, database=database), database.take([3, 200])
    method = ak.load_method("mine", training=data.training_set, databases=[database])
    ak.save_method(method, tmp_path / "mine.toml")
    search = partial(ak.search, columns="query,target,bits,cigar", max_hits=20)
    expected = search(queries, database, method=method)
    assert search(queries, database, method=tmp_path / "mine.toml").equals(expected)
    assert search(queries, database, method=method, scheduler=cluster).equals(expected)
    # Here the letters are looked up by name, in a database that the workers are not sent.
    bare = ak.createdb(builtin.chains, tmp_path / "bare", alphabets=[])
    assert search(bare.take([3, 200]), bare, method=method, scheduler=cluster).equals(expected)
    by_name, given = (ak.benchmark(data, each).per_query for each in ("mine", method))
    assert by_name.equals(given) and ak.train("mine", data).name == "mine"
    with pytest.raises(ak.MethodError, match="no method is named 'mine'"):
        ak.load_method("mine")
