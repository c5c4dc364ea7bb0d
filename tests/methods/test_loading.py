import numpy as np
import pytest

import alphabetkit as ak
from alphabetkit.methods.loading import registry

GOOD = 'gap_open = 10\ngap_extend = 0.5\nranker = "lddt"\n\n[[channel]]\nscorer = "3di"\nweight = 0.6\n'


@pytest.mark.parametrize("name", list(registry()))
def test_every_named_method_loads_with_its_calibration(name):
    assert ak.load_method(name).calibration is not None


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("gap_open", "gap_opn", "gap_opn: unknown key. Did you mean 'gap_open'"),
        ("weight", "wieght", r"channel\[1\].wieght: unknown key. Did you mean 'weight'"),
        ("= 10", "= -10", "gap_open: gaps are costs, so write 10 where the 3Dn paper would write -10"),
        ("= 0.5", "= -0.5", "gap_extend: gaps are costs"),
        ("= 10", "= 0", "gap_open: expected a cost above 0"),
        ("= 0.5", "= 11", r"gap_extend: expected at most gap_open \(10\)"),
        ("= 10", '= "ten"', "gap_open: expected a valid number, got 'ten'"),
        ("= 10", "= nan", "gap_open: expected a finite number"),
        ("= 0.6", "= 0", r"channel\[1\].weight: expected greater than 0"),
        ('"3di"', '"3dii"', r"channel\[1\].scorer: no scorer is named '3dii'. Did you mean '3di'"),
        ('"3di"', '"absent.npz"', "absent.npz: no such model file"),
        ('"lddt"', '"ldt"', "ranker: no ranker is named 'ldt'. Did you mean 'lddt'"),
        ("[[channel]]", "[channel]", "double brackets"),
        ("gap_extend = 0.5", "", "gap_extend: this key is required"),
        ("= 0.5", "= 0,5", "not valid TOML.*line 2"),
        (
            "ranker",
            "prefilter = { candidate = 3 }\nranker",
            "prefilter.candidate: unknown key. Did you mean 'candidates'",
        ),
        ("ranker", "grid = 50\nranker", "gap_open ≥ the grid's step"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_cure(tmp_path, old, new, expected):
    path = tmp_path / "mine.toml"
    path.write_text(GOOD.replace(old, new))
    with pytest.raises(ak.MethodError, match=f"(?s)mine.toml.*{expected}"):
        ak.load_method(path)


def test_a_file_as_windows_saves_it_is_the_same_method(tmp_path):
    (tmp_path / "clean.toml").write_text(GOOD)
    typed = GOOD.replace("gap_open", "Gap_Open").replace("3di", "3Di").replace("lddt", "lDDT")
    (tmp_path / "saved.TOML").write_text("\n" + typed, encoding="utf-8-sig", newline="\r\n")
    clean, saved = (ak.load_method(tmp_path / name) for name in ("clean.toml", "saved.TOML"))
    assert saved.ranking_settings() == clean.ranking_settings()


def test_an_unknown_method_gets_the_nearest_name():
    with pytest.raises(ak.MethodError, match="Did you mean 'sensitive'"):
        ak.load_method("sensitiv")


def test_a_saved_method_is_whole_in_another_folder(tmp_path):
    method = ak.load_method("default")
    ak.save_method(method, tmp_path / "here" / "copy.toml")
    copy = ak.load_method((tmp_path / "here").rename(tmp_path / "there") / "copy.toml")
    assert (copy.ranking_settings(), copy.prefilter) == (method.ranking_settings(), method.prefilter)
    assert np.array_equal(copy.calibration.model["knots"], method.calibration.model["knots"])


@pytest.mark.parametrize(("name", "part"), [("default", "ranker"), ("3di+aa", "calibration")])
def test_a_fitted_part_is_refused_with_other_gaps(tmp_path, name, part):
    path = tmp_path / "copy.toml"
    ak.save_method(ak.load_method(name), path)
    path.write_text(path.read_text().replace("gap_open = ", "gap_open = 1", 1))
    with pytest.raises(ak.MethodError, match=f"{part}: it was fitted for gap_open"):
        ak.load_method(path)


def test_structure_never_reads_amino_acids(chains):
    glycines = ak.Chains(chains.names, chains.offsets, np.full(chains.residues, ord("G")), chains.atoms)
    real, designed = (
        ak.search(c, c, method="structure", columns="target,cigar,bits") for c in (chains, glycines)
    )
    assert real.equals(designed)
