"""Each entry's description, taxon and file."""

import io

import gemmi
import pytest

import alphabetkit as ak
from structure_files import cif, helix, moved, pdb, save

A, B = helix(), helix("ACDEF", "B", shift=20)
HEADER = """TITLE     A COMPLEX OF TWO
TITLE    2 PROTEINS
COMPND    MOL_ID: 1;
COMPND   2 MOLECULE: PEPTIDYL-PROLYL CIS-
COMPND   3 TRANS ISOMERASE;
COMPND   4 CHAIN: C, A;
COMPND   5 MOL_ID: 2;
COMPND   6 CHAIN: B
SOURCE    MOL_ID: 1;
SOURCE   2 ORGANISM_TAXID: 9606, 562;
SOURCE   3 EXPRESSION_SYSTEM_TAXID: 511693;
SOURCE   4 MOL_ID: 2;
SOURCE   5 SYNTHETIC: YES"""
TABLES = """data_test
_struct.title
;A COMPLEX OF TWO
PROTEINS
;
loop_
_entity.id
_entity.pdbx_description
1 'PEPTIDYL-PROLYL CIS-TRANS ISOMERASE'
2 ?
_ma_target_ref_db_details.target_entity_id 1
_ma_target_ref_db_details.ncbi_taxonomy_id 9606
"""
CIF = cif(A + B).replace("data_test\n", TABLES).replace(" B 1 ", " B 2 ")


def described(source, **options):
    return [(c.description, c.taxon) for c in ak.read_chains(source, options=ak.ReadOptions(**options))]


def as_binary_cif():
    pdbx = pytest.importorskip("biotite.structure.io.pdbx")
    file, stream = pdbx.BinaryCIFFile({"test": pdbx.BinaryCIFBlock()}), io.BytesIO()
    for name, table in pdbx.CIFFile.read(io.StringIO(CIF)).block.items():
        columns = {k: pdbx.BinaryCIFColumn(v.data.array, v.mask and v.mask.array) for k, v in table.items()}
        file["test"][name] = pdbx.BinaryCIFCategory(columns)
    file.write(stream)
    return stream.getvalue()


FORMS = {
    "PDB": lambda: pdb(HEADER, A, B),
    "mmCIF": lambda: CIF,
    "mmCIF of another layout": lambda: CIF.replace("\nATOM 5 ", "\n ATOM 5 "),
    "mmJSON": lambda: gemmi.cif.read_string(CIF).as_json(mmjson=True),
    "BinaryCIF": as_binary_cif,
}


@pytest.mark.parametrize("form", FORMS)
def test_the_molecules_name_or_else_the_title(tmp_path, form):
    assert described(save(tmp_path / "x", FORMS[form]())) == [
        ("PEPTIDYL-PROLYL CIS-TRANS ISOMERASE", 9606),
        ("A COMPLEX OF TWO PROTEINS", 0),
    ]


@pytest.mark.parametrize("text", [FORMS["PDB"](), CIF], ids=["PDB", "mmCIF"])
def test_any_text_is_kept(tmp_path, text):
    path = save(tmp_path / "x", text.replace("COMPLEX OF", "β\N{NO-BREAK SPACE}barrel of"))
    assert described(path, chains="B") == [("A β barrel of TWO PROTEINS", 0)]


def test_a_flawed_table_costs_only_itself(tmp_path):
    path = save(tmp_path / "x.cif", CIF.replace("ISOMERASE'", "ISOMERASE"))
    assert described(path, chains="A") == [("A COMPLEX OF TWO PROTEINS", 9606)]


def test_joined_files_keep_their_own_headers(tmp_path):
    text = pdb("TITLE     ONE", A) + pdb(B) + pdb("COMPND    THREE", helix("GHIKL", "C", shift=40))
    assert described(save(tmp_path / "x.pdb", text)) == [("ONE", 0), ("", 0), ("THREE", 0)]


@pytest.mark.parametrize(("title", "expected"), [("A KINASE", "A KINASE"), ("x.pdb", "")])
def test_foldcomps_title_unless_it_is_the_files_name(tmp_path, title, expected):
    data = pytest.importorskip("foldcomp").compress(title, pdb(helix("AG" * 15)))
    assert described(save(tmp_path / "x.fcz", data)) == [(expected, 0)]


def test_real_files(shared):
    for form in ("pdb", "cif"):
        assert described(shared / f"files/1aki.{form}.gz") == [("LYSOZYME", 9031)]
    assert described(shared / "files/AFDB_P39821.pdb.gz") == [("GAMMA-GLUTAMYL PHOSPHATE REDUCTASE", 224308)]
    assert described(shared / "files/pdb1gdr.ent.gz") == [("GAMMA DELTA RESOLVASE", 0)]


@pytest.mark.parametrize(
    ("name", "files"), [("x.pdb", ["x_MODEL_1"] * 2 + ["x_MODEL_2"] * 2), ("x.pdb1", ["x"] * 4)]
)
def test_each_model_is_a_complex_except_in_an_assembly(tmp_path, name, files):
    text = pdb("MODEL        1", A, B, "ENDMDL", "MODEL        2", moved(A + B, 50), "ENDMDL")
    assert ak.read_chains(save(tmp_path / name, text)).files == files
