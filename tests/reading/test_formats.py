"""Each format as programs write it, and what a bad file is told."""

import bz2
import csv
import gzip
import lzma
import sys
from collections import defaultdict

import gemmi
import numpy as np
import pytest

import alphabetkit as ak
from alphabetkit.reading import entries, text
from alphabetkit.reading.archives import find_sources, split
from alphabetkit.reading.listing import find_files
from structure_files import (
    SEQUENCE,
    assert_same,
    atoms_of,
    binary_cif,
    cif,
    edit,
    helix,
    moved,
    pdb,
    save,
    sequences,
)

HELIX = helix()
PDB, CIF = pdb(HELIX), cif(HELIX)
DEPOSITED = "HEADER    TEST\nSEQRES   1 A   20  MET\n" + PDB


def each_atom(change):
    return "".join((change(line) if line.startswith("ATOM") else line) + "\n" for line in PDB.splitlines())


SAME = {
    "x.PDB": PDB,
    "x.pdb.GZ": gzip.compress(PDB.encode()),
    "x.pdb": gzip.compress(PDB.encode()),
    "x.pdb.gz": PDB,
    "x.ent.bz2": bz2.compress(PDB.encode()),
    "x.cif.xz": lzma.compress(CIF.encode()),
    "x": gzip.compress(CIF.encode()),
    "crlf/x.pdb": PDB.replace("\n", "\r\n"),
    "crlf/x.cif": CIF.replace("\n", "\r\n"),
    "cr/x.pdb": PDB.replace("\n", "\r"),
    "cr/x.cif": CIF.replace("\n", "\r"),
    "accent/x.cif": CIF.replace("data_test", "data_protéine"),
    "bom/x.pdb": PDB.encode("utf-8-sig"),
    "bom/x.cif": CIF.encode("utf-8-sig"),
    "utf16/x.pdb": PDB.encode("utf-16"),
    "latin1/x.pdb": ("REMARK   1 Ångström\n" + PDB).encode("latin-1"),
    "latin1/x.cif": CIF.replace("#\n", "_struct.title 'Ångström'\n", 1).encode("latin-1"),
    "misnamed/x.pdb": CIF,
    "misnamed/x.cif": PDB,
    "no_data_line/x.cif": CIF.replace("data_test\n", ""),
    "quoted/x.cif": CIF.replace(" CA ", ' "CA" ').replace(" ALA ", " 'ALA' "),
    "wrapped/x.cif": CIF.replace(" ALA ", " ALA\n"),
    "indented/x.cif": CIF.replace("\nATOM 50 ", "\n  ATOM 50 "),
    "comment/x.cif": CIF.replace("\nATOM 50 ", "\n# note\nATOM 50 "),
    "blank_line/x.cif": CIF.replace("\nATOM 50 ", "\n\nATOM 50 "),
    "spaced/x.cif": CIF.replace("ATOM 50 ", "ATOM '5 0' "),
    "tabs/x.cif": CIF.replace(" ", "\t"),
    "second_block/x.cif": "data_global\n_audit.revision_id 1\n" + CIF,
    "bare/x.pdb": pdb(HELIX, end="").rstrip(),
    "old/x.ent": each_atom(lambda line: f"{line[:72]}1GDR{line[7:11]}"),
    "left/x.pdb": each_atom(lambda line: line[:12] + line[12:16].strip().ljust(4) + line[16:54]),
    "decimals/x.pdb": each_atom(lambda line: f"{line[:46]}{float(line[46:54]):8.4f}{line[54:]}"),
    "serials/x.pdb": each_atom(lambda line: f"ATOM 123456{line[11:]}"),
    "stars/x.pdb": each_atom(lambda line: f"ATOM  *****{line[11:]}"),
    "x.json": gemmi.cif.read_string(CIF).as_json(mmjson=True),
    **{
        f"no_{column}/x.cif": cif(HELIX, omit=[column])
        for column in (
            "label_alt_id",
            "type_symbol",
            "id",
            "label_asym_id",
            "auth_asym_id",
            "auth_seq_id",
            "group_PDB",
        )
    },
}


@pytest.mark.parametrize("name", SAME)
def test_the_same_as_the_plain_file(tmp_path, name):
    plain = ak.read_chains(save(tmp_path / "plain/x.pdb", PDB))
    assert_same(ak.read_chains(save(tmp_path / name, SAME[name])), plain)


BAD = {
    "stars": (
        PDB[:111] + "********" + PDB[119:],
        r"line 2: expected a coordinate in columns 31-38, got '\*+'",
    ),
    "nan": (PDB[:127] + "     nan" + PDB[135:], "line 2: .* got 'nan'"),
    "blank": (PDB[:127] + " " * 8 + PDB[135:], "line 2: expected a coordinate"),
    "cif_nan": (CIF.replace("2.280", "nan", 1), "atom 2: expected a coordinate, got 'nan'"),
    "cif_null": (CIF.replace("2.280", "?", 1), "atom 2: expected a coordinate"),
    "cut_in_coordinates": (PDB[: 81 * 30 + 45], "cut off"),
    "cut_after_coordinates": (PDB[: 81 * 30 + 60], "cut off"),
    "cut_in_record_name": (PDB[: 81 * 30 + 2], "cut off"),
    "cut_between_lines": (DEPOSITED[: -81 * 30 - 4], "cut off"),
    "cut_gzip": (gzip.compress(PDB.encode())[:-30], "cut off"),
    "cut_cif": (CIF[:2000], "cut off"),
    "cut_cif_between_rows": (CIF.replace("#\n", "_pdbx_database_status.entry_id X\n#\n", 1)[:-2], "cut off"),
    "html": ("<!DOCTYPE html>\n<html><title>404 Not Found</title></html>", "HTML page"),
    "xml": ("<?xml version='1.0'?><Error><Code>NoSuchKey</Code></Error>", "XML"),
    "empty": ("", "empty"),
    "header_only": ("HEADER    TEST\nEND\n", "no ATOM records"),
    "mmtf": (b"\xde\x00\x25\xabmmtfVersion\xa51.0.0", "it is MMTF"),
    "gro": ("title\n    1\n    1MET      N    1   0.100   0.200   0.300\n", "GROMACS"),
    "noise": (b"\x00\x01\x02" * 50, "not a format"),
    "no_atoms": ("data_sf\n_cell.length_a 5\n", "no table of atoms"),
    "no_y": (cif(HELIX, omit=["Cartn_y"]), r"_atom_site\.Cartn_y"),
    "no_names": (cif(HELIX, omit=["label_comp_id"]), r"_atom_site\.label_comp_id"),
    "placeholders": (pdb(edit(HELIX, xyz=(0, 0, 0))), "placeholders"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name):
    contents, cause = BAD[name]
    with pytest.raises(ak.InputError, match=rf"x\.pdb: .*{cause}"):
        ak.read_chains(save(tmp_path / "x.pdb", contents))


def test_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "MAX_FILE_BYTES", 2**21)
    with pytest.raises(ak.InputError, match="limit of 2 MiB"):
        ak.read_chains(save(tmp_path / "x.pdb.gz", gzip.compress(PDB.encode() * 500, 1)))
    monkeypatch.setattr(entries, "MAX_CHAIN_LENGTH", 19)
    with pytest.raises(ak.InputError, match="20 residues, past the limit of 19"):
        ak.read_chains(save(tmp_path / "x.pdb", PDB))


@pytest.mark.parametrize(
    "write",
    [
        lambda a, b: pdb("MODEL        1", a, "ENDMDL", "MODEL        2", b, "ENDMDL"),
        lambda a, b: pdb(a, "END", b),
        cif,
    ],
    ids=["MODEL", "frames", "mmCIF"],
)
def test_models_and_chains_can_be_chosen(tmp_path, write):
    pair = HELIX + helix("ACDE", "B", shift=20)
    path = save(tmp_path / "x", write(pair, moved(pair, 1)))
    assert sequences(path) == {"x_A": SEQUENCE, "x_B": "ACDE"}
    assert list(sequences(path, models="all")) == ["x_MODEL_1_A", "x_MODEL_1_B", "x_MODEL_2_A", "x_MODEL_2_B"]
    second = ak.read_chains(path, options=ak.ReadOptions(chains="B", models="2"))
    assert second.names == ["x_MODEL_2_B"]
    assert second.ca[0, 0] == pytest.approx(23.28)
    with pytest.raises(ak.InputError, match="only 'A', 'B'"):
        sequences(path, chains="b")
    with pytest.raises(ak.InputError, match="none of the models"):
        sequences(path, models=[3])
    with pytest.raises(ak.InputError, match="expected first, all"):
        sequences(path, models="0")


def test_a_plain_table_is_read_in_stretches_without_a_general_parser(tmp_path, monkeypatch):
    pair = HELIX + helix("ACDE", "B", shift=20)
    text, options = cif(pair, moved(pair, 1)).replace(" CA ", ' "CA" '), ak.ReadOptions(models="all")
    expected = ak.read_chains(save(tmp_path / "x.cif", text.replace("\nATOM", "\n ATOM")), options=options)
    monkeypatch.setattr("alphabetkit.reading.text._STRETCH", 500)
    monkeypatch.setitem(sys.modules, "gemmi", None)
    assert_same(ak.read_chains(save(tmp_path / "x.cif", text), options=options), expected)


@pytest.mark.parametrize("segments", [("PROA", "PROB"), ("A", "B")])
def test_segments_under_one_chain_id_are_chains(tmp_path, segments):
    molecules = (helix(chain="P"), helix("ACDE", "P", first=101, shift=20))
    lines = [
        line[:72] + segment
        for atoms, segment in zip(molecules, segments, strict=True)
        for line in pdb(atoms, end="").splitlines()
    ]
    assert sequences(save(tmp_path / "x.pdb", pdb(*lines))) == {"x_P": SEQUENCE, "x_P-2": "ACDE"}
    charged = [f"{line[:70]}{k / 1000:6.3f}" for k, line in enumerate(lines)]
    assert sequences(save(tmp_path / "x.pdb", pdb(*charged))) == {"x": SEQUENCE + "ACDE"}


def test_files_joined_end_to_end_are_not_models(tmp_path):
    path = save(tmp_path / "x.pdb", PDB + pdb(helix(chain="B", shift=20)))
    assert sequences(path) == {"x_A": SEQUENCE, "x_B": SEQUENCE}


def test_binary_cif(tmp_path, monkeypatch):
    path = save(tmp_path / "x.bcif.gz", gzip.compress(binary_cif(HELIX)))
    assert_same(ak.read_chains(path), ak.read_chains(save(tmp_path / "x.pdb", PDB)))
    monkeypatch.setitem(sys.modules, "biotite.structure.io.pdbx", None)
    with pytest.raises(ak.InputError, match="'formats' extra"):
        ak.read_chains(path)


def test_foldcomp_files_and_databases(tmp_path, chains):
    foldcomp = pytest.importorskip("foldcomp")
    whole = [
        c
        for c in chains
        if np.linalg.norm(np.diff(c.ca, axis=0), axis=1).max() < 4.2 and "X" not in c.sequence
    ]
    packed = [foldcomp.compress("title", pdb(atoms_of(chain))) for chain in whole[:2]]
    read = ak.read_chains(save(tmp_path / "x.fcz", packed[0]))
    assert (read.names, read[0].sequence) == (["x"], whole[0].sequence)
    assert np.abs(read.ca - whole[0].ca).max() < 1
    save(
        tmp_path / "db.index", f"0\t0\t{len(packed[0]) + 1}\n1\t{len(packed[0]) + 1}\t{len(packed[1]) + 1}\n"
    )
    save(tmp_path / "db.lookup", "0\tone.pdb\t0\n1\ttwo\t0\n")
    save(tmp_path / "db.dbtype", b"\x0c\0\0\0")
    found = sequences(save(tmp_path / "db", b"\0".join(packed) + b"\0"))
    assert found == {"one": whole[0].sequence, "two": whole[1].sequence}
    for lookup in ("0\tone\t0\n1\ttwo\t0\n", "1\ttwo\t0\n0\tone\t0\n"):
        save(tmp_path / "db.lookup", lookup)
        stretches = split(*find_files([tmp_path / "db"]), size=1)
        assert [[source.origin[-3:] for source in find_sources([span])] for span in stretches] == [
            ["one"],
            ["two"],
        ]
    with pytest.raises(ak.InputError, match="cut off"):
        ak.read_chains(save(tmp_path / "x.fcz", packed[0][:-40]))


def test_a_foldseek_database_is_told_so(tmp_path):
    save(tmp_path / "db.dbtype", bytes(4))
    with pytest.raises(ak.InputError, match="Foldseek"):
        ak.read_chains(save(tmp_path / "db", "MKV\n\0"))


def test_real_files_give_their_chains_and_no_others(shared):
    expected = defaultdict(list)
    with (shared / "files/expected.tsv").open() as table:
        for row in csv.DictReader(table, delimiter="\t"):
            expected[row["file"]].append(row)
    for file, rows in expected.items():
        found = sequences(shared / "files" / file)
        assert list(found.values()) == [row["sequence"] for row in rows]
        stem = file.partition(".")[0]
        assert list(found) in ([stem], [f"{stem}_{row['chain']}" for row in rows])
    with pytest.raises(ak.InputError, match="no protein"):
        ak.read_chains(shared / "files/4p5j.pdb.gz")


@pytest.mark.parametrize("entry", ["1aki", "1igy", "3o5r", "5eil"])
def test_real_pdb_and_mmcif_forms_are_identical(shared, entry):
    assert_same(*(ak.read_chains(shared / f"files/{entry}.{form}.gz") for form in ("pdb", "cif")))


def test_a_chain_of_35000_residues_whose_numbers_wrap(tmp_path):
    lines = pdb(helix("AG" * 2500), end="").splitlines(keepends=True)
    text = "".join(
        f"{line[:22]}{(int(line[22:26]) + 5000 * k) % 10_000:4}    "
        f"{float(line[30:38]) + 20 * k:8.3f}{line[38:]}"
        for k in range(7)
        for line in lines
    )
    assert sequences(save(tmp_path / "x.pdb", text)) == {"x": "AG" * 17_500}
