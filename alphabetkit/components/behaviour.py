"""What a component does on a probe of real chains. A fit keeps that, and so can tell that code or letters were edited.

The results themselves are kept, and not a hash of them, because another processor rounds differently.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from alphabetkit.arrays import Array, offsets_of
from alphabetkit.chains import ATOMS, Chains
from alphabetkit.components.interfaces import Alphabet, Combiner, Component, MatrixScorer, Ranker, Scorer
from alphabetkit.components.tracks import encode_track
from alphabetkit.errors import InputError, PluginError
from alphabetkit.models import Model, packed, unpacked

type Observed = dict[str, Array]  # the ``results``, and any inputs that are needed to get them again

BEHAVIOUR = "behaviour"  # its key in a model's evidence
PROBE = Path(__file__).with_name("probe.npz")  # stored fits depend on it, so it must never change
_MOVED_BY_ROUNDING = 0.003  # the share of results that may cross a boundary, as between two letters
_NAMED_CHAINS, _NAMED_RESIDUES = 48, 32  # so much is kept of letters that are looked up by name
_PARTNERS, _DIRECTIONS = 8, 4


@cache
def probe_chains() -> Chains:
    """Eight PDB chains (CC0) of all classes, of which every other has Cβ."""
    stored = Model.load(PROBE)
    atoms = {name: stored[name] / 100 for name in ATOMS}
    return Chains(stored.settings["names"], stored["offsets"], stored["sequence"], atoms)


def observe_track(component: Alphabet | Scorer, chains: Chains) -> Observed:
    """On the probe; or for imported letters, on some of the ``chains`` that are being fitted on."""
    inputs: Observed = {}
    if _is_imported(component):
        some = np.unique(np.linspace(0, len(chains) - 1, _NAMED_CHAINS).astype(int))
        inputs = {"names": np.array(chains.names)[some], "lengths": chains.lengths[some]}
    return _observed(component, inputs)


def observe_combiner(combiner: Combiner, channels: int) -> Observed:
    """On weak and strong scores of either sign, half of them whole."""
    random = np.random.default_rng(0)
    scores = random.normal(size=(channels, 16, 16)) * random.choice([1, 4, 12], (16, 16))
    scores[:, ::2] = scores[:, ::2].round()
    return _observed(combiner, {"scores": scores.astype(np.float32)})


def observe_ranker(ranker: Ranker, measures: Mapping[str, Array]) -> Observed:
    return _observed(ranker, {f"measure {name}": np.asarray(values) for name, values in measures.items()})


def behaves_as(component: Component, observed: Observed) -> bool:
    """Whether it gives these results today, but for rounding. With nothing observed, it is taken to."""
    if not observed:
        return True
    try:
        then, now = observed["results"], _results(component, observed)
    except Exception:  # it ran then
        return False
    if then.shape != now.shape:
        return False
    if "names" in observed:  # these letters may be of other proteins, which says nothing
        then, now = then[~np.isnan(now)], now[~np.isnan(now)]
    scale = float(np.median(np.abs(then[np.isfinite(then)]))) if np.isfinite(then).any() else 0.0
    allowed = np.minimum(1e-3 * (np.abs(np.nan_to_num(then)) + scale), 0.25)  # so letters must be equal
    differs = ~np.isclose(now, then, rtol=1e-6, atol=allowed, equal_nan=True)
    return bool(differs.sum() <= _MOVED_BY_ROUNDING * differs.size)


def packed_behaviour(roles: Mapping[str, Observed], model: Model | None = None) -> bytes:
    """For the evidence of ``model``. A copy of it with other parameters is not held to this."""
    arrays = {f"{role}:{key}": value for role, observed in roles.items() for key, value in observed.items()}
    return packed(arrays | {"model:fingerprint": np.array(model.fingerprint if model else "")})


def unpacked_behaviour(evidence: bytes | None, model: Model | None = None) -> dict[str, Observed]:
    roles: dict[str, Observed] = {}
    for name, value in unpacked(evidence).items():
        role, _, key = name.partition(":")
        roles.setdefault(role, {})[key] = value
    is_for_it = roles and roles.pop("model")["fingerprint"] == (model.fingerprint if model else "")
    return roles if is_for_it else {}


def is_as_fitted(component: Component) -> bool:
    if not (component.has_model and BEHAVIOUR in component.model.evidence):
        return True
    roles = unpacked_behaviour(component.model.evidence[BEHAVIOUR], component.model)
    return behaves_as(component, roles.get(component.kind, {}))


def require_as_fitted(component: Component) -> None:
    if not is_as_fitted(component):
        gives = "letters" if isinstance(component, Alphabet) else "results"
        raise PluginError(
            f"the {component.kind} '{component.name}' gives other {gives} than when its model was fitted; "
            "fit it again with 'alphabetkit train'"
        )


def _observed(component: Component, inputs: Observed) -> Observed:
    """Nothing, for one that cannot run on these inputs or that draws random numbers."""
    try:
        observed = inputs | {"results": _results(component, inputs)}
    except Exception:  # the real work will say what is wrong, if anything is
        return {}
    return observed if behaves_as(component, observed) else {}


def _results(component: Component, inputs: Observed) -> Array:
    results: Any
    if isinstance(component, Ranker):
        results = component.rank({name: inputs[f"measure {name}"] for name in component.measures})
    elif isinstance(component, Combiner):
        scores = inputs["scores"]
        results = component.combine(list(scores), (0.7 ** np.arange(1, len(scores) + 1)).tolist())
    else:
        assert isinstance(component, Alphabet | Scorer)
        results = _by_name(component, inputs) if "names" in inputs else _by_residue(component, probe_chains())
    return np.array(results, np.float32)


def _by_residue(component: Alphabet | Scorer, chains: Chains) -> Array:
    """Each residue's letters or a few projections of its vector, and for a scorer some of its scores too."""
    alphabet = component if isinstance(component, Alphabet) else component.alphabet
    track = encode_track(alphabet, chains, threads=1)
    columns = [track.reshape(len(track), -1)]
    if alphabet.size is None:
        columns = [
            track @ np.cos(np.outer(np.arange(track.shape[1]) ** 2 + 1, np.arange(1, _DIRECTIONS + 1)))
        ]
    if isinstance(component, Scorer) and type(component) is not MatrixScorer:
        partners = track[np.linspace(0, len(track) - 1, _PARTNERS).astype(int)]
        columns.append(component.score(component.prepare(track), component.prepare(partners)))
    return np.hstack(columns)


def _by_name(component: Alphabet | Scorer, inputs: Observed) -> Array:
    """NaN for a chain that the imported letters do not cover."""
    found = {}
    for place, (name, length) in enumerate(zip(inputs["names"].tolist(), inputs["lengths"], strict=True)):
        try:
            rows = _by_residue(component, Chains([name], offsets_of([length]), np.full(length, ord("X")), {}))
        except InputError:
            continue
        found[place] = rows[np.linspace(0, length - 1, _NAMED_RESIDUES).astype(int)]
    absent = np.full((next(iter(found.values())) if found else inputs["results"][0]).shape, np.nan)
    return np.stack([found.get(place, absent) for place in range(len(inputs["names"]))])


def _is_imported(component: Alphabet | Scorer) -> bool:
    return not (component if isinstance(component, Alphabet) else component.alphabet).needs
