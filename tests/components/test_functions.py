import importlib

import numpy as np
import pytest

import alphabetkit as ak

NOTEBOOK = """
CUT, EDGES, memo = 5.0, [1.0], {}

def radius(chain):
    return np.linalg.norm(chain.ca - chain.ca[0], axis=1)

@ak.alphabet(size=2)
def far(chain):
    memo[chain.name] = len(EDGES)
    return radius(chain) > CUT
"""


def run_cells(source):
    cells = {"ak": ak, "np": np, "__name__": "__main__"}
    exec(source, cells)
    return cells


def test_a_function_becomes_a_registered_alphabet_and_stays_callable(walks):
    @ak.alphabet(size=3)
    def thirds(chain):
        """Position modulo three."""
        return np.arange(len(chain)) % 3

    assert ak.get_alphabet("thirds") is thirds and thirds.description == "Position modulo three."
    assert np.array_equal(ak.encode_track(thirds, walks), (walks.numbers - 1) % 3)
    assert thirds(walks[4]).tolist() == [0, 1, 2, 0, 1, 2, 0]


def test_a_function_may_return_symbols_or_vectors(walks):
    spelled = ak.alphabet(name="spelled", symbols="hA")(lambda chain: chain.sequence)
    assert spelled.size == 2 and set(ak.encode_track(spelled, walks)) == {1}
    vectors = ak.alphabet(name="xyz")(lambda chain: chain.ca)
    assert np.array_equal(ak.encode_track(vectors, walks), walks.ca)


def test_a_given_matrix_is_used_and_checked():
    ak.alphabet(2, name="two", matrix=[[2, -3], [-3, 1]])(len)
    assert ak.get_scorer("two").matrices.tolist() == [[[2, -3], [-3, 1]]]
    with pytest.raises(ak.PluginError, match=r"shape \(1, 3, 3\)"):
        ak.alphabet(3, name="three", matrix=np.eye(2))(len)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (
            lambda chain: [0] * 30,
            r"on walk1 \(1 residues\): expected a row for each residue, got the shape \(30,\)",
        ),
        (lambda chain: None, "expected a row for each residue"),
        (lambda chain: chain.ca[5, 0] > chain.ca[:, 0], "on walk1 .* IndexError"),
        (lambda chain: "z" * len(chain), "expected the declared symbols .* got 'z'"),
    ],
)
def test_a_failure_names_the_chain(walks, function, message):
    with pytest.raises(ak.PluginError, match=message):
        ak.encode_track(ak.alphabet(2, name="bad")(function), walks)


def test_forgetting_the_call_is_explained():
    with pytest.raises(ak.PluginError, match=r"alphabet\(size=20\)"):
        ak.alphabet(lambda chain: 0)


@pytest.mark.parametrize(
    "edit", [("> CUT", "< CUT"), ("5.0", "9.0"), ("[1.0]", "[2.0]"), ("ca[0]", "ca[-1]")]
)
def test_editing_the_function_or_what_it_uses_changes_the_fingerprint(edit):
    first, again, edited = (
        run_cells(s)["far"].fingerprint for s in (NOTEBOOK, NOTEBOOK, NOTEBOOK.replace(*edit))
    )
    assert first == again != edited


def test_an_open_database_follows_a_changed_constant_but_not_a_cache(walks):
    cells, database = run_cells(NOTEBOOK), ak.Database(walks)
    before = database.track(cells["far"])
    assert database.track(cells["far"]) is before
    cells["CUT"] = 50.0
    assert database.track(cells["far"]).sum() < before.sum()


def test_a_declared_version_stands_for_the_code():
    source = NOTEBOOK.replace("size=2", "size=2, version=1")
    first, edited, raised = (
        run_cells(text)["far"].fingerprint
        for text in (source, source.replace("5.0", "9.0"), source.replace("version=1", "version=2"))
    )
    assert first == edited != raised


@pytest.mark.parametrize("imported_first", [False, True])
def test_in_an_installed_plugin_the_hook_alone_registers(install, imported_first):
    source = """
        import alphabetkit as ak

        @ak.alphabet(size=1)
        def flat(chain):
            return [0] * len(chain)

        @ak.hookimpl
        def register_alphabets():
            return [flat]
    """
    install("decorated", source)
    if imported_first:
        importlib.import_module("decorated")
    assert [(e.package, e.error) for e in ak.plugins() if e.name == "flat"] == [
        ("decorated (decorated)", None)
    ]


def test_a_matrix_is_refused_once_an_edit_changes_the_letters(caplog):
    run_cells(NOTEBOOK)
    model = ak.train("far")
    run_cells(NOTEBOOK.replace("radius", "distance"))
    ak.get_alphabet(model)
    assert "fit it again" not in caplog.text
    run_cells(NOTEBOOK.replace("5.0", "19.0"))
    with pytest.raises(ak.PluginError, match="other letters"):
        ak.get_alphabet(model)
