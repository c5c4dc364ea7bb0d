"""Foldseek's databases in each of their forms, whole and damaged."""

import pickle
import random
import shutil

import numpy as np
import pytest

import alphabetkit as ak
from alphabetkit.building import jobs, shards
from alphabetkit.storage.foldseek import database as reader
from foldseek_files import COLI, HELD, held
from structure_files import Heights, assert_same

WHOLE = ("plain", "floats", "compressed", "padded", "packed", "stacked", "clustered_seq", "both_seq")
FORMS = dict.fromkeys(WHOLE, list(HELD))  # noqa: RUF024
FORMS |= {"subset": ["two", "pair_B"], "clustered": ["one", "pair_A"], "both": ["one", "pair_A"]}


@pytest.mark.parametrize("form", FORMS)
def test_it_holds_what_its_files_held(foldseek, form, tmp_path):
    files, three_di = ak.open_database(foldseek / "structures"), ak.get_alphabet("3di")
    opened = ak.open_database(foldseek / form)
    converted = ak.createdb(foldseek / form, tmp_path / "db", alphabets=[])
    for database in (opened, converted, pickle.loads(pickle.dumps(opened)), opened.take([1, 0])):
        expected = files.take([files.chains.index(name) for name in database.chains.names])
        assert held(database).items() <= {name: HELD[name] for name in FORMS[form]}.items()
        assert database.chains.sequence.tobytes() == expected.chains.sequence.tobytes()
        np.testing.assert_allclose(database.chains.ca, expected.chains.ca, atol=0.0011, rtol=0)
        assert np.median(np.linalg.norm(database.chains.n - expected.chains.n, axis=1)) < 0.15
        np.testing.assert_array_equal(database.track(three_di), expected.track(three_di), strict=True)
        assert database.taxonomy.name(960) == "Homo sapiens"
    assert sorted(opened.chains.names) == sorted(FORMS[form])
    assert_same(converted.chains, opened.chains)


def test_a_search_finds_each_file_in_it(foldseek):
    hits = ak.search(foldseek / "structures", foldseek / "padded", method="3di+aa", max_hits=1).to_pydict()
    assert hits["query"] == hits["target"] and len(hits["query"]) == len(HELD)


def test_its_taxonomy_is_that_of_the_dump_that_it_was_made_from(foldseek):
    trees = [ak.open_database(foldseek / "plain").taxonomy]
    (foldseek / "plain_taxonomy").unlink()
    for path in (foldseek / "taxdump").iterdir():
        shutil.copy(path, foldseek / f"plain_{path.name}")
    for tree in (*trees, ak.open_database(foldseek / "plain").taxonomy):
        assert [tree.lineage(taxon) for taxon in (562, 662, 1, 0)] == [COLI, COLI, "-_root", "unclassified"]
        assert [tree.name(taxon) for taxon in (662, 5000)] == ["Escherichia coli", "unclassified"]
        assert tree.within([662, 0, 960, 2, 5000], [2, 5000]).tolist() == [True, False, False, True, True]


def test_one_with_no_coordinates_has_its_letters(foldseek, tmp_path):
    letters = ak.encode(foldseek / "plain", "3di")
    for path in foldseek.glob("plain_ca*"):
        path.unlink()
    database = ak.createdb(foldseek / "plain", tmp_path / "db")
    assert not database.has_coordinates and ak.encode(database, "3di") == letters


def test_tables_in_any_order_and_masked_letters_are_read(foldseek):
    before = ak.open_database(foldseek / "plain").chains.with_atoms()
    for name in ("plain.index", "plain_ca.index", "plain.lookup", "plain_mapping", "plain.source"):
        (foldseek / name).write_text("".join((foldseek / name).read_text().splitlines(True)[::-1]))
    (foldseek / "plain").write_bytes((foldseek / "plain").read_bytes().lower())
    after = ak.open_database(foldseek / "plain")
    assert_same(after.chains, before)
    assert held(after) == HELD


def test_saved_residue_numbers_are_read(foldseek):
    first = ak.open_database(foldseek / "packed").chains[0]
    data = (foldseek / "packed_id").read_bytes()
    (foldseek / "packed_id").write_bytes((first.numbers - 4).tobytes() + data[4 * len(first) :])
    assert ak.open_database(foldseek / "packed").chains[0].numbers.tolist() == list(range(-3, len(first) - 3))


def test_the_chains_keep_their_files_name_when_another_file_had_several_models(foldseek):
    (foldseek / "plain.source").write_text(
        (foldseek / "plain.source").read_text().replace("\n", "_MODEL_1\n")
    )
    assert held(ak.open_database(foldseek / "plain")) == HELD


def test_a_conversion_resumes(foldseek, tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "SHARD_RESIDUES", 30)
    monkeypatch.setattr(jobs, "SHARD_RESIDUES", 30)
    write, written = shards._write, []

    def write_three(*arguments):
        if len(written) == 3:
            raise KeyboardInterrupt
        written.append(write(*arguments))

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(shards, "_write", write_three)
        ak.createdb(foldseek / "plain", tmp_path / "db", alphabets=Heights())
    database = ak.createdb(foldseek / "plain", tmp_path / "db", alphabets=(alphabet := Heights()))
    assert alphabet.seen == database.shard(3).residues
    assert held(database) == HELD and database.shard_count == 4
    assert database.take([0]).taxonomy.lineage(662) == COLI and not database.taxonomy.knows(np.array([999]))


def test_it_is_never_written_over(foldseek):
    for name in ("plain", "plain_ca", "plain.index", "plain_taxonomy"):
        with pytest.raises(ak.InputError, match="overwrite the input"):
            ak.encode(
                foldseek / "subset" if name == "plain" else foldseek / "plain", "aa", output=foldseek / name
            )
    with pytest.raises(ak.InputError, match="Foldseek database's name"):
        ak.createdb(foldseek / "structures", foldseek / "clustered_seq")
    with pytest.raises(ak.InputError, match="that createdb wrote"):
        ak.remove(foldseek / "plain", "one")
    with pytest.raises(ak.InputError, match="Foldseek"):
        ak.open_database(foldseek / "padded_ss")


def everything(path):
    database = ak.open_database(path)
    chains = database.chains
    taxonomy = database.taxonomy.only(chains.taxa)
    assert np.isfinite(chains.ca).all() and all(map(str.isprintable, chains.names + chains.files))
    assert len(database.stored[0].load()) == len(chains.sequence) == len(chains.ca) == database.residues
    assert len(chains.numbers) == database.residues
    return held(database), taxonomy.to_bytes(), list(map(taxonomy.lineage, chains.taxa))


@pytest.mark.parametrize("part", ["", "_h", "_ss", "_ca"])
@pytest.mark.parametrize("ending", ["", ".index", ".dbtype"])
def test_a_file_that_is_cut_off_or_missing_is_named(foldseek, part, ending):
    path = foldseek / f"plain{part}{ending}"
    data = path.read_bytes()
    for kept in (data[:-1], data[: data.rfind(b"\n", 0, -2) + 1], None):
        path.unlink() if kept is None else path.write_bytes(kept)
        with pytest.raises(ak.InputError, match="plain"):
            everything(foldseek / "plain")


@pytest.mark.parametrize("form", ["plain", "floats", "compressed", "padded", "packed", "clustered_seq"])
def test_damage_gives_entries_or_an_error(foldseek, form, rounds=60):
    chance, refused = random.Random(form), 0
    paths = sorted(foldseek.glob(f"{form}*"))
    for _ in range(rounds):
        path = chance.choice(paths)
        data = path.read_bytes()
        start = chance.randrange(len(data))
        noise = chance.choice(
            [chance.randbytes(4), b"\xff" * 4, b"\0" * 4, b"9" * 12, b"\n", b"\t", b"-", b""]
        )
        path.write_bytes(data[:start] + noise + data[start + chance.choice([0, len(noise), 9]) :])
        try:
            everything(foldseek / form)
        except ak.InputError:
            refused += 1
        path.write_bytes(data)
    assert refused > rounds / 3
