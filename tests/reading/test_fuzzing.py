import pytest

from fuzzing import check


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", ["pdb", "cif"])
def test_random_files_agree_with_gemmi_and_their_mutants_crash_nothing(form):
    for seed in range(15):
        check(form, seed)
