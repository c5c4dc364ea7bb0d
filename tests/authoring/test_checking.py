import os
import time

import numpy as np
import pytest
from typer.testing import CliRunner

import alphabetkit as ak
from alphabetkit.authoring.checks import CHECKS
from alphabetkit.cli.app import build_app

HERE = os.getpid()
BUILT_IN = sorted({e.name for e in ak.plugins() if e.package.startswith("alphabetkit (")})


def steps(chains):
    """A sound track: whether each Cα is far from the one three before it in its chain."""
    return np.concatenate(
        [np.linalg.norm(c.ca - c.ca[np.maximum(np.arange(len(c)) - 3, 0)], axis=1) > 7 for c in chains]
    ).astype(int)


def alphabet(encode, **attributes):
    members = {"name": "test", "size": 2, "needs": ("ca",), "encode": lambda self, chains: encode(chains)}
    return type("Test", (ak.Alphabet,), members | attributes)()


def scorer(score):
    members = {"name": "test", "alphabet": alphabet(steps), "score": lambda self, a, b: score(a, b)}
    return type("Test", (ak.Scorer,), members)()


def combiner(combine):
    return type("Test", (ak.Combiner,), {"name": "test", "combine": lambda self, s, w: combine(s)})()


def ranker(rank, measures=("score", "gaps", "aligned")):
    return type(
        "Test", (ak.Ranker,), {"name": "test", "measures": measures, "rank": lambda self, m: rank(m)}
    )()


def equal(first, second):
    return 2.0 * (first[:, None] == second) - 3


def overwrite(values):
    values[...] = values
    return values


def unlock(chains):
    chains.ca.flags.writeable = True
    chains.ca[:] += 1
    return steps(chains)


def noise(values):
    return np.random.default_rng().integers(2, size=np.shape(values))


def through_shared_buffer(values, buffer={}):  # noqa: B006
    buffer[0] = values
    time.sleep(0.005)
    return buffer[0]


def elsewhere():
    return int(os.getpid() != HERE)


SOUND = [alphabet(steps, parallel=True), scorer(equal), combiner(sum), ranker(lambda m: m["score"])]
BROKEN = [
    ("lengths_and_range", alphabet(lambda c: steps(c)[1:]), "of shape"),
    ("lengths_and_range", alphabet(lambda c: steps(c) + 1), "from 0 to 1"),
    ("lengths_and_range", alphabet(steps, symbols="AA"), "2 distinct symbols"),
    ("varied_letters", alphabet(lambda c: 0 * steps(c)), "every residue the same letter"),
    ("read_only_input", alphabet(lambda c: overwrite(c.ca)), "work on a copy"),
    ("read_only_input", alphabet(unlock), "input unchanged"),
    ("determinism", alphabet(lambda c: noise(steps(c))), "second call"),
    ("batch_independence", alphabet(lambda c: np.roll(steps(c), 4)), "chain alone"),
    ("tiny_inputs", alphabet(lambda c: steps(c) * (c.ca[4, 0] < 1e9)), "IndexError"),
    ("several_threads", alphabet(lambda c: through_shared_buffer(steps(c)), parallel=True), "4 threads"),
    ("another_process", alphabet(lambda c: steps(c) ^ elsewhere()), "another process"),
    ("another_process", alphabet(lambda c: os._exit(1) if elsewhere() else steps(c)), "crashed"),
    ("rotation_and_translation", alphabet(lambda c: np.gradient(c.ca[:, 0]) > 0), "rotation"),
    ("rotation_and_translation", alphabet(lambda c: np.linalg.norm(c.ca, axis=1) % 2 > 1), "translation"),
    ("missing_atoms", alphabet(lambda c: (c.n[:, 0] % 2).astype(int)), "from 0 to 1"),
    ("declared_needs", alphabet(lambda c: c.sequence % 2), "sequence"),
    ("declared_needs", alphabet(lambda c: c.n[:, 0] > c.c[:, 0]), "leaves out"),
    ("declared_needs", alphabet(steps, needs=("cb",)), "needs among"),
    ("shape_and_values", scorer(lambda a, b: equal(b, a)), "the shape"),
    ("read_only_input", scorer(lambda a, b: equal(overwrite(a), b)), "work on a copy"),
    ("determinism", scorer(lambda a, b: noise(equal(a, b))), "second call"),
    ("batch_independence", scorer(lambda a, b: equal(a, b) / len(b)), "residues alone"),
    ("tiny_inputs", scorer(lambda a, b: equal(a, b).squeeze()), r"shape \(1, 1\)"),
    ("several_threads", scorer(lambda a, b: through_shared_buffer(equal(a, b))), "4 threads"),
    ("another_process", scorer(lambda a, b: equal(a, b) - 1 // (1 - elsewhere())), "Zero"),
    ("negative_mean", scorer(lambda a, b: equal(a, b) + 3), "below 0"),
    ("shape_and_values", combiner(lambda s: np.where(s[0] < 0, np.nan, s[0])), "finite"),
    ("read_only_input", combiner(lambda s: overwrite(s[0])), "work on a copy"),
    ("determinism", combiner(lambda s: noise(s[0])), "second call"),
    ("batch_independence", combiner(lambda s: s[0] - s[0].mean()), "cells alone"),
    ("tiny_inputs", combiner(lambda s: s[0] + s[1]), "IndexError"),
    ("several_threads", combiner(lambda s: through_shared_buffer(sum(s))), "4 threads"),
    ("another_process", combiner(lambda s: sum(s) + elsewhere()), "another process"),
    ("shape_and_values", ranker(lambda m: m["lddt"]), "no 'lddt'"),
    ("shape_and_values", ranker(lambda m: m["tm"], measures=("tm",)), "unknown measure"),
    ("shape_and_values", ranker(lambda m: 0, measures=()), "got none"),
    ("read_only_input", ranker(lambda m: overwrite(m["score"])), "work on a copy"),
    ("determinism", ranker(lambda m: noise(m["score"])), "second call"),
    ("batch_independence", ranker(lambda m: m["score"] - m["score"].mean()), "hits alone"),
    ("tiny_inputs", ranker(lambda m: np.where(m["aligned"] > 1, m["score"], np.nan)), "few residues"),
    ("several_threads", ranker(lambda m: through_shared_buffer(m["score"])), "4 threads"),
    ("another_process", ranker(lambda m: m["score"] * (1 + elsewhere())), "another process"),
    ("follows_score", ranker(lambda m: -m["score"]), "rise with the score"),
]
BROKEN[-1][1].follows_score = True


def failures(subject):
    return {title: problem for title, problem in ak.check(subject).items() if problem}


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_built_ins_keep_their_contracts(name):
    assert failures(name) == {}


@pytest.mark.parametrize("component", SOUND, ids=lambda component: component.kind)
def test_a_sound_component_passes(component):
    assert failures(component) == {}


@pytest.mark.parametrize(
    ("name", "component", "message"), BROKEN, ids=[f"{c.kind}-{n}" for n, c, _ in BROKEN]
)
def test_each_check_catches_its_fault(name, component, message):
    [check] = [check for check in ak.checks_for(component) if check.name == name]
    with pytest.raises(ak.PluginError, match=f"{component.kind} test: {name}: .*{message}"):
        check()


def test_no_check_lacks_a_component_that_breaks_it():
    everything = {(kind, check.__name__) for kind, checks in CHECKS.items() for check in checks}
    assert {(component.kind, name) for name, component, _ in BROKEN} == everything


def test_an_unfitted_component_is_fitted_first():
    class Learner(ak.Alphabet):
        name, size, needs = "learner", 2, ("sequence",)

        def fit(self, data, *, seed=0):
            return ak.Model({"cut": np.median(data.chains.sequence)})

        def encode(self, chains):
            return chains.sequence > self.model["cut"]

    assert failures(Learner()) == {}


def test_the_command_runs_a_script_again_in_a_new_interpreter(tmp_path):
    script = tmp_path / "random.py"
    script.write_text(
        "import alphabetkit as ak\n"
        "@ak.alphabet(size=20)\n"
        "def hashed(chain): return [hash(letter) % 20 for letter in chain.sequence]\n"
    )
    result = CliRunner().invoke(build_app(("check",)), ["check", str(script)])
    assert result.exit_code == 1 and "10 passed, 1 failed" in result.output
    assert "FAIL  alphabet hashed: another_process: expected the same result" in result.output


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1\n1 / 0", r"mine.py, line 2: ZeroDivisionError"),
        ("x = 1", "found none"),
        ("def (", "SyntaxError"),
    ],
)
def test_a_bad_script_is_named(tmp_path, source, message):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(ak.PluginError, match=message):
        ak.check(tmp_path / "mine.py")
