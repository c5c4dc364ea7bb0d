import subprocess
import sys

import numpy as np
import pytest

import alphabetkit as ak
from alphabetkit.components.catalog import get_ranker

WORKING = """
    import alphabetkit as ak

    class Flat(ak.Alphabet):
        '''One letter.'''
        name, size = "flat", 1

    @ak.hookimpl
    def register_alphabets():
        yield Flat()
"""


class Flat(ak.Alphabet):
    name, size = "flat", 1


def test_an_installed_plugin_is_found_and_listed(install):
    install("good", WORKING)
    assert ak.get_alphabet("flat").description == "One letter."
    assert [entry.package for entry in ak.plugins() if entry.name == "flat"] == ["good (good)"]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import no_such_library", "No module named 'no_such_library'"),
        ("def (", "SyntaxError"),
        ("raise SystemExit('bye')", "SystemExit: bye"),
        ("import alphabetkit as ak\n@ak.hookimpl\ndef register_alphabet(): return []", "unknown hook"),
        (
            "import alphabetkit as ak\n@ak.hookimpl\ndef register_alphabets(): return [3]",
            "instance of Alphabet",
        ),
    ],
)
def test_a_broken_plugin_is_listed_and_fails_only_whoever_asks_for_it(install, source, cause):
    install("bad", source, point="mine")
    install("good", WORKING)
    [broken] = [entry for entry in ak.plugins() if entry.name == "mine"]
    assert broken.kind == "plugin" and cause in broken.error
    assert ak.get_alphabet("flat").size == 1
    with pytest.raises(ak.PluginError, match=f"'mine' of bad.*{cause}"):
        ak.get_alphabet("mine")


def test_a_clash_names_both_packages(install):
    install("first", WORKING, point="flat")
    install("second", WORKING, point="flat")
    with pytest.raises(ak.PluginError, match=r"first.*second|second.*first"):
        ak.get_alphabet("flat")
    assert ["both" in entry.error for entry in ak.plugins() if entry.name == "flat"] == [True, True]
    assert ak.get_alphabet("aa").name == "aa"


def test_the_command_lists_working_and_broken_plugins(install):
    install("bad", "raise ValueError('[red]oops')")
    install("good", WORKING)
    program = "from alphabetkit.cli.app import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", program, "plugins"], capture_output=True, text=True, check=True
    )
    rows = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert "alphabet flat good One letter." in rows
    assert "plugin bad bad BROKEN: ValueError: [red]oops" in rows


def test_registering_again_replaces_but_never_hides_an_installed_one(install):
    ak.register(Flat())
    second = ak.register(Flat())
    assert ak.get_alphabet("flat") is second
    install("good", WORKING)
    with pytest.raises(ak.PluginError, match=r"good.*this process"):
        ak.register(Flat())


@pytest.mark.parametrize("name", ["", "a.b", "a/b", "a+b", "a b", None])
def test_a_name_cannot_look_like_a_path_or_a_method(name):
    alphabet = Flat()
    alphabet.name = name
    with pytest.raises(ak.PluginError, match="expected letters, digits"):
        ak.register(alphabet)


def test_an_unknown_name_gets_the_nearest():
    ak.register(Flat())
    with pytest.raises(ak.PluginError, match="Did you mean 'flat'"):
        ak.get_alphabet("flta")


def test_a_model_file_leads_to_its_component_and_no_other_kind(tmp_path):
    original = ak.register(Flat())
    ak.Model({"x": np.arange(3)}, kind="alphabet", name="flat").save(tmp_path / "flat.npz")
    assert ak.get_alphabet(tmp_path / "flat.npz").model["x"].tolist() == [0, 1, 2]
    assert not original.has_model
    with pytest.raises(ak.PluginError, match="expected one of kind ranker, got alphabet"):
        get_ranker(str(tmp_path / "flat.npz"))
