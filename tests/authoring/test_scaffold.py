import tomllib

import pytest

import alphabetkit as ak


def test_the_generated_package_registers_an_alphabet_that_passes_its_own_tests(tmp_path, install):
    name = "4-State_x"
    folder = ak.new_plugin(name, parent=tmp_path / "new")
    assert [path.name for path in folder.parent.iterdir()] == [name]
    project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    module = project["entry-points"]["alphabetkit"][name]
    install(module, (folder / module / "__init__.py").read_text(), point=name)
    tests = {}
    exec((folder / "tests" / f"test_{module}.py").read_text(), tests)
    tests["test_aligned_residues_share_letters_more_often_than_chance"]()
    assert set(ak.check(name).values()) == {None}


@pytest.mark.parametrize("name", ["", "../up", "a b", 'a"b', "a.b", "end-", "x" * 65, "new\n"])
def test_a_name_that_would_not_work_is_refused(tmp_path, name):
    with pytest.raises(ak.InputError, match="expected a name"):
        ak.new_plugin(name, parent=tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["3di", "rankers"])
def test_a_name_in_use_is_refused(tmp_path, name):
    with pytest.raises(ak.InputError, match="taken"):
        ak.new_plugin(name, parent=tmp_path)


def test_an_existing_folder_is_left_alone(tmp_path):
    (tmp_path / "mine").mkdir()
    with pytest.raises(ak.InputError, match="already exists"):
        ak.new_plugin("mine", parent=tmp_path)
    assert not list((tmp_path / "mine").iterdir())
