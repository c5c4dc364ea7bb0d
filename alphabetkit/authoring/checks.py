"""The contracts of the four kinds of component, each as a small function that raises ``PluginError``."""

from collections.abc import Callable
from typing import Any

import numpy as np

from alphabetkit.arrays import Array, frozen
from alphabetkit.authoring.probes import altered, measures_of, run, sample_chains, sample_inputs, tiny_chains
from alphabetkit.authoring.processes import run_elsewhere
from alphabetkit.components.interfaces import Alphabet, Combiner, Component, Ranker, Scorer
from alphabetkit.components.tracks import encode_track, why_constant
from alphabetkit.compute.threads import ordered_map
from alphabetkit.errors import PluginError

# Rounding moves a few residues across the boundary between two letters.
_MOVED_BY_ROUNDING = 0.02


def _expect(condition: object, expected: str, got: object) -> None:
    if not condition:
        raise PluginError(f"expected {expected}, got {got}")


def _expect_same(first: Array, second: Array, when: str, *, allowed: float = 0.0) -> None:
    _expect(first.shape == second.shape, f"the shape {first.shape} {when}", second.shape)
    if first.dtype.kind == "f":
        scale = np.abs(first[np.isfinite(first)]).max(initial=0)
        differs = ~np.isclose(first, second, rtol=1e-3, atol=1e-4 * float(scale))
    else:
        differs = first != second
    share = differs.reshape(len(first), -1).any(axis=1).mean()
    _expect(share <= allowed, f"the same result {when}", f"another in {share:.1%} of the rows")


def _expect_numbers(result: Array, shape: tuple[int, ...]) -> None:
    _expect(result.shape == shape, f"the shape {shape}", result.shape)
    _expect(
        result.dtype.kind in "fiu" and np.isfinite(result).all(), "finite numbers", "NaN, infinity or text"
    )


def read_only_input(component: Component) -> None:
    inputs = sample_inputs(component)
    try:
        run(component, [frozen(values) for values in inputs])
    except Exception as error:
        if "read-only" in str(error) or "readonly" in str(error):
            raise PluginError("expected no write to the input, got one; work on a copy") from error
        raise
    pairs = zip(inputs, sample_inputs(component), strict=True)
    _expect(all(np.array_equal(*pair, equal_nan=True) for pair in pairs), "the input unchanged", "it changed")


def determinism(component: Component) -> None:
    first, second = (run(component, sample_inputs(component)) for _ in range(2))
    _expect_same(first, second, "from a second call")


def several_threads(component: Component) -> None:
    if getattr(component, "parallel", True):
        inputs = sample_inputs(component)
        # The calls differ, or a buffer that they wrongly share would hold the same values for all.
        cases = [[np.roll(values, shift, axis=0) for values in inputs] for shift in range(8)]
        alone = [run(component, case) for case in cases]
        together = ordered_map(lambda case: run(component, case), cases, 4)
        for first, second in zip(alone, together, strict=True):
            _expect_same(first, second, "from 4 threads at once")


def another_process(component: Component) -> None:
    here = run(component, sample_inputs(component))
    _expect_same(here, run_elsewhere(component, sample_inputs(component)), "in another process")


def lengths_and_range(alphabet: Alphabet) -> None:
    encode_track(alphabet, sample_chains())
    if alphabet.symbols is not None:
        are_distinct = len(set(alphabet.symbols)) == len(alphabet.symbols) == alphabet.size
        _expect(are_distinct, f"{alphabet.size} distinct symbols", alphabet.symbols)


def varied_letters(alphabet: Alphabet) -> None:
    if cause := why_constant(alphabet, sample_chains(), encode_track(alphabet, sample_chains())):
        raise PluginError(cause)


def rotation_and_translation(alphabet: Alphabet) -> None:
    chains = sample_chains()
    track = encode_track(alphabet, chains)
    axes = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3))).Q
    rotation = axes * np.linalg.det(axes)  # never a mirror: an alphabet may tell left from right
    moves: dict[str, Callable[[Array], Array]] = {
        "rotation": lambda xyz: xyz @ rotation,
        "translation": lambda xyz: xyz + np.array([31.7, -47.3, 12.9]),
    }
    for name, move in moves.items():
        moved = altered(chains, **{atom: move(xyz) for atom, xyz in chains.atoms.items()})
        _expect_same(track, encode_track(alphabet, moved), f"after a {name}", allowed=_MOVED_BY_ROUNDING)


def batch_independence(component: Component) -> None:
    inputs = sample_inputs(component)
    whole = run(component, inputs)
    if isinstance(component, Alphabet):
        chains = sample_chains()
        singly = [encode_track(component, chains.take([index])) for index in range(len(chains))]
        _expect_same(whole, np.concatenate(singly), "for a chain alone as among others")
    elif isinstance(component, Scorer):
        piece = run(component, [inputs[0][5:20], inputs[1][7:30]])
        _expect_same(whole[5:20, 7:30], piece, "for some residues alone as among others")
    elif isinstance(component, Combiner):
        piece = run(component, [np.array(scores[5:9, 7:10]) for scores in inputs])
        _expect_same(whole[5:9, 7:10], piece, "for some cells alone as among others")
    else:
        piece = run(component, [values[3:7] for values in inputs])
        _expect_same(whole[3:7], piece, "for some hits alone as among others")


def declared_needs(alphabet: Alphabet) -> None:
    needs, known = set(alphabet.needs), {"sequence", "ca", "backbone"}
    _expect(needs <= known, f"needs among {sorted(known)}", alphabet.needs)
    chains = sample_chains()
    hidden: dict[str, Any] = {} if "sequence" in needs else {"sequence": np.roll(chains.sequence, 1)}
    if "backbone" not in needs:
        unread = set(chains.atoms) - needs
        hidden |= {atom: np.roll(chains.atoms[atom], 1, axis=0) for atom in unread}
    when = f"when only what `needs` leaves out is changed ({', '.join(sorted(hidden))})"
    _expect_same(encode_track(alphabet, chains), encode_track(alphabet, altered(chains, **hidden)), when)


def missing_atoms(alphabet: Alphabet) -> None:
    chains, random = sample_chains(), np.random.default_rng(0)
    for share in (0.1, 1.0):
        atoms = {
            atom: np.where(random.random((len(xyz), 1)) < share, np.nan, xyz)
            for atom, xyz in chains.atoms.items()
            if atom != "ca"
        }
        unknown = np.where(random.random(chains.residues) < share, ord("X"), chains.sequence)
        with np.errstate(invalid="ignore"):
            encode_track(alphabet, altered(chains, unknown, **atoms))


def tiny_inputs(component: Component) -> None:
    chains = tiny_chains()
    if isinstance(component, Alphabet):
        for index in range(len(chains)):
            encode_track(component, chains.take([index]))
    elif isinstance(component, Scorer):
        track = encode_track(component.alphabet, chains)
        _expect_numbers(run(component, [track[:1], track[:1]]), (1, 1))
        _expect_numbers(run(component, [track, track]), (len(track), len(track)))
    elif isinstance(component, Ranker):
        keys = run(component, list(measures_of(component.measures, chains).values()))
        _expect(not np.isnan(keys).any(), "a key for alignments of a few residues or none", "NaN")
    else:
        cells = [scores[:1, :1] for scores in sample_inputs(component)]
        _expect_numbers(run(component, cells if component.has_model else cells[:1]), (1, 1))


def shape_and_values(component: Component) -> None:
    inputs = sample_inputs(component)
    _expect(inputs, "the names of the measures that `rank` reads, in `measures`", "none")
    shape = tuple(map(len, inputs)) if isinstance(component, Scorer) else inputs[0].shape
    try:
        _expect_numbers(run(component, inputs), shape)
    except KeyError as error:
        if isinstance(component, Ranker):
            raise PluginError(
                f"expected every measure that `rank` reads in `measures`, got no {error}"
            ) from error
        raise


def negative_mean(scorer: Scorer) -> None:
    mean = run(scorer, sample_inputs(scorer)).mean()
    _expect(mean < 0, "a mean score below 0 for unrelated chains, or alignments are not local", f"{mean:.3g}")


def follows_score(ranker: Ranker) -> None:
    if ranker.follows_score:
        scores = measures_of(("score",), sample_chains())["score"]
        keys = run(ranker, sample_inputs(ranker))
        agree = np.array_equal(scores[:, None] > scores, keys[:, None] > keys)
        _expect(agree, "keys that rise with the score, as `follows_score` says", "another order")


_ALL_KINDS = (read_only_input, determinism, batch_independence, tiny_inputs, several_threads, another_process)
CHECKS: dict[str, tuple[Callable[[Any], None], ...]] = {
    "alphabet": (
        lengths_and_range,
        varied_letters,
        *_ALL_KINDS,
        rotation_and_translation,
        missing_atoms,
        declared_needs,
    ),
    "scorer": (shape_and_values, *_ALL_KINDS, negative_mean),
    "combiner": (shape_and_values, *_ALL_KINDS),
    "ranker": (shape_and_values, *_ALL_KINDS, follows_score),
}
