"""Looking into a database, naming its pieces, and changing its entries, as one file and as a folder."""

import io
import tarfile
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

import alphabetkit as ak
from alphabetkit.building import jobs
from alphabetkit.building.structure_text import backbone_structure, entry_text, structure_text
from alphabetkit.cli.app import build_app
from alphabetkit.storage import files
from foldseek_files import COLI, HELD, held
from structure_files import Heights, assert_same


@pytest.fixture(params=["file", "folder"])
def db(request, foldseek, tmp_path, monkeypatch):
    if request.param == "folder":
        monkeypatch.setattr(jobs, "SHARD_RESIDUES", 60)
    ak.createdb(foldseek / "plain", tmp_path / "db", alphabets="aa")
    assert (tmp_path / "db").is_dir() == (request.param == "folder")
    return tmp_path / "db"


def test_it_is_summarised_and_listed(db):
    found = ak.info(db)
    assert [found[key] for key in ("entries", "residues", "shortest", "longest")] == [5, 210, 24, 60]
    assert (found["tracks"], found["with a taxon"], found["taxonomy"]) == (["3di", "aa"], 4, True)
    rows = {row.pop("name"): tuple(row.values()) for row in ak.entries(db).to_pylist()}
    assert rows["two"] == (33, "two", 662, "Escherichia coli", "PROTEIN 1")
    assert rows["three"] == (42, "three", 0, "", "PROTEIN 2")


def test_entries_are_removed_or_none_is(db):
    before = ak.open_database(db).chains.with_atoms()
    for names, message in (
        (["one", "ten"], "no entry named 'ten'"),
        (HELD, "leave no"),
        ([], "at least one"),
    ):
        with pytest.raises(ak.InputError, match=message):
            ak.remove(db, names)
    left = ak.remove(db, [before.names[0], *before.names[-2:]])
    assert_same(left.chains, before[1:-2])
    assert held(left).items() < HELD.items() and left.taxonomy.name(960) == "Homo sapiens"
    assert [track.name for track in left.stored] == ["3di", "aa"] and not list(db.parent.glob("db.*"))


@pytest.mark.parametrize("rule", ["skip", "replace"])
def test_appending_skips_or_replaces(db, chains, rule):
    new = [replace(chains[0], name="one", description="new"), replace(chains[1], name="other", taxon=562)]
    with pytest.raises(ak.InputError, match=r"named 'one'.*--duplicates"):
        ak.createdb(new, db, append=True)
    for _ in range(2):
        database = ak.createdb(new, db, append=True, duplicates=rule)
        one = HELD["one"] if rule == "skip" else ("new", 0, "")
        assert len(database) == 6 and held(database) == HELD | {"one": one, "other": ("", 562, "")}
        assert database.taxonomy.lineage(662) == COLI


@pytest.mark.parametrize("packing", ["folder", "archive", "windows"])
def test_a_taxdump_names_the_taxa(foldseek, chains, tmp_path, packing):
    dump = foldseek / "taxdump"
    if packing == "archive":
        with tarfile.open(dump := tmp_path / "taxdump.tar.gz", "w:gz") as archive:
            archive.add(foldseek / "taxdump", ".")
    for path in dump.iterdir() if packing == "windows" else ():
        path.write_text(path.read_text(), "utf-8-sig", newline="\r\n")
    database = ak.createdb(replace(chains[0], taxon=662), tmp_path / "db", alphabets=Heights())
    with pytest.raises(ak.InputError, match=r"taxname needs a taxonomy.*--taxonomy"):
        database.require_taxonomy("taxname")
    database = ak.createdb([], tmp_path / "db", append=True, taxonomy=dump)
    assert database.require_taxonomy("taxname").lineage(662) == COLI
    joined = ak.open_database([database, foldseek / "plain"]).taxonomy
    assert (joined.lineage(662), joined.name(999)) == (COLI, "Mus musculus")


def test_a_bad_taxdump_is_refused(foldseek, chains, tmp_path):
    (foldseek / "taxdump/names.dmp").write_text("1\t|\troot\t|\t\t|\tscientific name\t|\n")
    for dump, message in (("taxdump", "cut off"), ("plain", "expected NCBI"), ("structures", "nodes.dmp")):
        with pytest.raises(ak.InputError, match=message):
            ak.createdb(chains, tmp_path / "db", taxonomy=foldseek / dump)


@pytest.mark.parametrize("format", ["pdb", "cif"])
def test_what_is_exported_reads_back(chains, tmp_path, format):
    count = len(chains[0])
    marks = {"numbers": np.arange(count) // 2 - 3, "insertions": np.arange(count) % 2 * 65}
    first = replace(chains[0], name="../up", annotations=marks, description="KINASE 'A' \"B\"")
    database = ak.open_database([first, chains[1]])
    ak.export(database, tmp_path / "out", format=format)
    back = ak.read_chains(tmp_path / "out" / "_.." / f"up.{format}")
    assert_same(back, ak.Chains.of([replace(first, name="up")]))
    assert back.descriptions[0].upper() == first.description and len(list(tmp_path.iterdir())) == 1
    with pytest.raises(ak.InputError, match="replaces no file"):
        ak.export(database, tmp_path / "out", format=format)
    with pytest.raises(ak.InputError, match="takes one entry"):
        ak.export(database, tmp_path / f"both.{format}")
    ak.export(database, path := tmp_path / f"{chains.names[1]}.{format}", names=chains.names[1])
    assert_same(ak.read_chains(path), chains[1:2])
    with pytest.raises(ak.InputError, match="overwrite the input"):
        ak.export(f"{path}:3-20", path)
    ak.export(database, stream := io.BytesIO(), names=chains.names[1], format=format)
    assert stream.getvalue() == path.read_bytes()
    for name in ("x.tsv", "x.fasta"):
        with pytest.raises(ak.InputError, match=f"ends in .{format}"):
            ak.export(database, tmp_path / name, format=format)


def test_an_entry_or_a_range_is_named_after_a_colon(db, foldseek, tmp_path):
    whole, pair = ak.open_database(db).chains["pair_B"], foldseek / "structures/pair.pdb"
    assert ak.open_database(f"{db}:two,one").chains.names == ["two", "one"]
    for path in (f"{db}:pair_B", f"{foldseek}/clustered_seq:pair_B", f"{pair}:B", f"{pair}:pair_B"):
        assert ak.open_database(path).chains[0].sequence == whole.sequence
        piece = ak.open_database(f"{path}:5-20,31-99")
        assert piece.chains.names == ["pair_B:5-20,31-99"] and piece.chains.files == ["pair"]
        assert piece.chains.numbers.tolist() == [*range(5, 21), *range(31, 61)]
        assert piece.chains[0].sequence == whole.sequence[4:20] + whole.sequence[30:]
        assert len(piece.track(ak.get_alphabet("3di"))) == 46
    assert ak.open_database(f"{pair}:-5-9", options=ak.ReadOptions("A")).chains.names == ["pair_A:-5-9"]
    assert ak.open_database(f"{db}:pair,one").chains.names == ["pair_A", "pair_B", "one"]
    assert ak.open_database(f"{foldseek}/structures/one.pdb:A:2-9").chains.names == ["one:2-9"]
    with pytest.raises(ak.InputError, match="only 'A', 'B'"):
        ak.open_database(f"{pair}:C")
    ak.createdb(f"{db}:one:2-9", tmp_path / "cut", alphabets=[])
    assert ak.open_database(f"{tmp_path}/cut:one:2-9").taxonomy.name(562) == "Escherichia coli"
    for chosen, message in (
        ("B", "no entry named 'B'"),
        ("one:9-", "A range is given as"),
        ("1-9", "needs one entry"),
        ("one:30-40", "from 1 to 24"),
    ):
        with pytest.raises(ak.InputError, match=message):
            ak.open_database(f"{db}:{chosen}")


def test_the_commands(foldseek, tmp_path, monkeypatch):
    def run(line):
        result = CliRunner().invoke(
            build_app(("remove", "entries", "info", "export")), line, catch_exceptions=False
        )
        assert result.exit_code == 0
        return result.stdout

    monkeypatch.chdir(tmp_path)
    ak.createdb(foldseek / "plain", tmp_path / "db", alphabets=[])
    (tmp_path / "names").write_text("two\t33\r\n\r\nthree\r\n", "utf-8-sig")
    run("remove db pair_A --names names")
    assert run("entries db").splitlines()[0] == "one\t24\tone\t562\tEscherichia coli\tPROTEIN 0"
    run("entries db -o entries.csv")
    assert run("export db --names entries.csv") == run("export db")
    assert run("info db").startswith("entries             2\nresidues            84\n")
    assert run("export db one") == f">one PROTEIN 0\n{ak.open_database(tmp_path / 'db').chains[0].sequence}\n"


def test_exported_pdb_is_what_gemmi_writes(chains):
    chain, random = chains[0], np.random.default_rng(0)
    length = len(chain)
    labels = {
        "numbers": random.choice([-999, -1, 0, 7, 9999], length).astype(np.int32),
        "insertions": random.choice([0, ord("B")], length).astype(np.uint8),
        "plddt": random.choice([np.nan, 0, 0.5, 100], length).astype(np.float32),
    }
    values = np.array([np.nan, -998.999, -1, -0.001, 0, 0.999, 9998.999], np.float32)
    atoms = {name: np.repeat(random.choice(values, length), 3).reshape(-1, 3) for name in chain.atoms}
    varied = [
        chain,
        replace(chain, annotations=labels, description="a title of many words, with an Å " * 9),
        replace(chain, atoms=atoms | {"ca": chain.ca}),
        replace(chain, sequence=("XUOBZJ*" * length)[:length]),
        replace(chain, sequence="X" * length),
        replace(chain, annotations={"numbers": np.full(length, 5, np.int32)}, sequence="A" * length),
        replace(chain, annotations={"numbers": chain.numbers + 9995}),
        *(ak.Chain("x", "GA"[:n], {name: xyz[:n] for name, xyz in chain.atoms.items()}) for n in (1, 2)),
    ]
    for each in varied:
        assert entry_text(each, "pdb") == structure_text(backbone_structure({"A": each}), "pdb", "x")


def test_removing_leaves_the_other_blocks_as_they_were(chains, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_BLOCK", 300)
    before = ak.createdb(chains, tmp_path / "db", alphabets="aa")
    edges = files.Packed.read(tmp_path / "db").block_edges
    assert len(edges) > 4 and edges[1] > 1
    gone = [0, *range(edges[2], edges[3])]  # a block's first entry, and a whole block
    kept, aa = before.take(np.delete(np.arange(len(chains)), gone)), ak.get_alphabet("aa")
    after = ak.remove(tmp_path / "db", [chains.names[k] for k in gone])
    assert_same(after.chains, kept.chains)
    assert_same(after.take([2, 0]).chains, kept.take([2, 0]).chains)
    np.testing.assert_array_equal(after.stored[0].load(), kept.track(aa))
