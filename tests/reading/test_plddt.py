"""pLDDT is read where a file has it, and nothing else is taken for it."""

import gzip
import io
from dataclasses import replace

import gemmi
import numpy as np
import pytest
from scipy.spatial.distance import cdist

import alphabetkit as ak
from structure_files import atoms_of, cif, edit, helix, moved, pdb, save

ALPHAFOLD = "TITLE     ALPHAFOLD MONOMER V2.0 PREDICTION FOR A PROTEIN"
MODEL_CIF = "_ma_qa_metric.id 1\n_ma_qa_metric.type pLDDT\n"
X_RAY = "_exptl.entry_id X\n_exptl.method 'X-RAY DIFFRACTION'\n"
DISORDERED = np.linspace(25, 44, 20)


@pytest.fixture(scope="module")
def domain(builtin):
    """A real domain's atoms, and how exposed each residue is, from 0 to 1."""
    chain = next(
        c
        for c in builtin.chains
        if len(c) > 100
        and "X" not in c.sequence
        and np.linalg.norm(np.diff(c.ca, axis=0), axis=1).max() < 4.2
    )
    noise = np.random.default_rng(0).normal(0, 3, len(chain))
    exposure = noise - (cdist(chain.ca, chain.ca) < 10).sum(axis=1)
    return atoms_of(chain), ((exposure - exposure.min()) / np.ptp(exposure)) ** 2


def valued(atoms, values, by_atom=0.0):
    return [replace(a, bfactor=values[a.number - 1] - by_atom * (a.name != "CA")) for a in atoms]


def model_cif(atoms, notes, form):
    text = cif(atoms) + notes
    if form == "mmJSON":
        return gemmi.cif.read_string(text).as_json(mmjson=True)
    if form == "BinaryCIF":
        pdbx = pytest.importorskip("biotite.structure.io.pdbx")
        block, stream = pdbx.CIFFile.read(io.StringIO(text)).block, io.BytesIO()
        tables = {
            name: pdbx.BinaryCIFCategory({key: column.as_array() for key, column in table.items()})
            for name, table in block.items()
        }
        pdbx.BinaryCIFFile({"x": pdbx.BinaryCIFBlock(tables)}).write(stream)
        return stream.getvalue()
    return text if form == "mmCIF" else text.replace("\nATOM", "\n ATOM")


@pytest.fixture
def plddt(tmp_path):
    return lambda contents: ak.read_chains(save(tmp_path / "x", contents)).plddt


@pytest.mark.parametrize("scale", [1, 100])
@pytest.mark.parametrize("header", [ALPHAFOLD, "TITLE     ESMFOLD V1 PREDICTION FOR INPUT", "PARENT N/A"])
def test_a_predictors_header_is_believed(plddt, header, scale):
    cell = "CRYST1    1.000    1.000    1.000  90.00  90.00  90.00 P 1"
    found = plddt(pdb(header, cell, valued(helix(), DISORDERED / scale, 2 / scale)))
    np.testing.assert_array_equal(found, DISORDERED)


@pytest.mark.parametrize("form", ["mmCIF", "indented", "mmJSON", "BinaryCIF"])
def test_model_cif_is_believed_unless_it_names_an_experiment(plddt, form):
    atoms = valued(helix(), DISORDERED)
    np.testing.assert_array_equal(plddt(model_cif(atoms, MODEL_CIF, form)), DISORDERED)
    assert np.isnan(plddt(model_cif(atoms, MODEL_CIF + X_RAY, form))).all()
    assert np.isnan(plddt(model_cif(atoms, "", form))).all()


@pytest.mark.parametrize("write", [pdb, cif, "trace", "Foldcomp"])
@pytest.mark.parametrize("by_atom", [0, 1.5])
def test_with_no_header_the_values_decide(plddt, domain, write, by_atom):
    def read(values):
        atoms = valued(domain[0], values, by_atom)
        if write == "Foldcomp":
            return plddt(pytest.importorskip("foldcomp").compress("x", pdb(atoms)))
        return plddt(pdb([a for a in atoms if a.name == "CA"]) if write == "trace" else write(atoms))

    np.testing.assert_allclose(read(98 - 60 * domain[1]), 98 - 60 * domain[1], atol=0.5)
    for bfactors in (15 + 60 * domain[1], 70 + 29 * domain[1], np.minimum(60 + 150 * domain[1], 99.99)):
        assert np.isnan(read(bfactors)).all()


@pytest.mark.parametrize(
    "record",
    [
        "EXPDTA    ELECTRON MICROSCOPY",
        "REMARK   3 REFINEMENT.",
        "CRYST1   59.062   68.451   30.517  90.00  90.00  90.00 P 21 21 21",
    ],
)
def test_an_experiment_has_none_whatever_its_values(plddt, domain, record):
    assert np.isnan(plddt(pdb(ALPHAFOLD, record, valued(domain[0], 98 - 60 * domain[1])))).all()


def test_a_mention_of_a_starting_model_is_no_claim(plddt, domain):
    header = "TITLE     A KINASE, SOLVED FROM AN ALPHAFOLD PREDICTION\nREMARK 200 STARTING MODEL: ALPHAFOLD, PLDDT 90"
    assert np.isnan(plddt(pdb(header, valued(domain[0], 30 + 60 * domain[1])))).all()


@pytest.mark.parametrize(
    "values",
    [np.zeros(20), np.ones(20), np.full(20, 100), np.linspace(0.4, 25, 20), np.linspace(40, 130, 20)],
    ids=["zeroed", "ones", "constant", "errors in Å", "past 100"],
)
def test_other_columns_are_not_plddt_under_any_header(plddt, values):
    assert np.isnan(plddt(pdb(ALPHAFOLD, valued(helix(), values)))).all()


def test_flags_on_buried_residues_are_not_plddt(plddt, domain):
    assert np.isnan(plddt(pdb(valued(domain[0], np.where(domain[1] < 0.5, 1, 0.3))))).all()


def test_a_crystal_docked_to_a_model_has_none(tmp_path, domain):
    atoms, exposure = domain
    crystal = edit(moved(valued(atoms, 25 + 60 * exposure), 100), chain="C")
    models = [edit(moved(valued(atoms, 98 - 60 * exposure), -100 * k), chain=str(k)) for k in range(5)]
    chains = ak.read_chains(save(tmp_path / "x.pdb", pdb(*models, crystal)))
    assert [bool(np.isfinite(chain.plddt).any()) for chain in chains] == [True] * 5 + [False]


def test_real_files_with_and_without_their_headers(shared, plddt):
    files = [path for path in (shared / "files").glob("*.gz") if not path.name.startswith("4p5j")]
    for path in files:
        text = gzip.decompress(path.read_bytes()).decode()
        forms = [text]
        if ".cif" not in path.name:
            atoms = [line for line in text.partition("\nENDMDL")[0].splitlines() if line.startswith("ATOM")]
            alphas = {line[21:27]: line for line in atoms if line[12:16] == " CA "}
            grouped = [line[:60] + alphas.get(line[21:27], line)[60:66] for line in atoms]
            forms += [pdb(*lines) for lines in (atoms, alphas.values(), grouped)]
        for form in forms:
            assert set(np.isfinite(plddt(form))) == {path.name.startswith("AFDB")}, path.name
    assert len(files) > 15
