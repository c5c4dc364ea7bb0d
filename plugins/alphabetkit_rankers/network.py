"""A small fitted ranker."""

from collections.abc import Mapping

import numpy as np

from alphabetkit import InputError, Model, Ranker, compute, fitting
from alphabetkit.arrays import Array

_FALSE_ODDS = 16
_ITERATIONS = 80


class Network(Ranker):
    """A small network over measures of the aligned residues alone, fitted for one method by ``train``.

    It sees no chain's length, so a domain ranks the same inside a longer chain. Its inputs are held to the range
    that it was fitted on; past the strongest false hit, a term in score × lDDT³ keeps the key rising.
    """

    name = "network"
    measures = (
        *("score", "realigned_score", "initial_aligned", "initial_gaps", "aligned", "gaps", "identities"),
        *("query_span", "target_span", "channel_scores", "initial_channel_scores", "channel_self_scores"),
        *("contacts", "target_contacts", "far_contacts", "lddt", "lddt_reverse", "lddt_aligned", "lddt_far"),
    )

    def rank(self, measures: Mapping[str, Array]) -> Array:
        model = self.model
        inputs = (_features(measures).clip(model["low"], model["high"]) - model["mean"]) / model["spread"]
        hidden = compute.dense_layer(inputs, model["weights"], model["bias"], relu=True)
        keys = compute.dense_layer(
            np.hstack([hidden, inputs]), model["output"][:-1, None], model["output"][-1:]
        )
        return keys[:, 0] + 10 * np.maximum(_evidence(measures) / model["strong"] - 1, 0)

    def fit(
        self,
        measures: Mapping[str, Array],
        levels: Array,
        weights: Array,
        *,
        queries: Array | None = None,
        seed: int = 0,
        units: int = 16,
        penalty: float = 0.015,
        across_queries: float = 0.3,
    ) -> Model:
        """Settings:

        penalty: On the squared parameters. There are few folds to learn from, and a much lower one overfits them.
        across_queries: How much keys should compare between queries, beside ordering each query's own hits.
        """
        from scipy.optimize import minimize
        from scipy.special import expit

        if not (isinstance(units, int) and 1 <= units <= 256):
            raise InputError(f"units: expected 1 to 256, got {units!r}")
        for key, value in {"penalty": penalty, "across_queries": across_queries}.items():
            if not (isinstance(value, int | float) and value >= 0):
                raise InputError(f"{key}: expected a number of 0 or more, got {value!r}")
        owners = np.zeros(len(levels), int) if queries is None else queries
        features, true = _features(measures), levels > 0
        low, high = np.quantile(features, [0.0002, 0.9998], axis=0)
        features = features.clip(low, high)
        mean, spread = features.mean(axis=0), features.std(axis=0) + 1e-3
        inputs = np.column_stack([(features - mean) / spread, np.ones(len(true))]).astype(np.float32)
        signs, pooled = np.where(true, -1, 1), across_queries * weights * np.where(true, 1, _FALSE_ODDS)
        first_layer = inputs.shape[1] * units
        is_hidden = np.arange(first_layer + units + inputs.shape[1]) < first_layer + units
        penalties = np.append(np.full(len(is_hidden) - 1, penalty), 0)  # none on the intercept

        def objective(vector: Array) -> tuple[float, Array]:
            layer, outer, linear = np.split(vector.astype(np.float32), [first_layer, first_layer + units])
            hidden = np.maximum(inputs @ layer.reshape(-1, units), 0)
            keys = (hidden @ outer + inputs @ linear).astype(np.float64)
            loss, slopes = fitting.ranking_loss(keys, owners, true, weights)
            loss += pooled @ np.logaddexp(0, signs * keys) + penalties @ vector**2
            slopes = (slopes + pooled * signs * expit(signs * keys)).astype(np.float32)
            into_layer = inputs.T @ (slopes[:, None] * (hidden > 0)) * outer
            gradient = np.concatenate([into_layer.ravel(), slopes @ hidden, slopes @ inputs])
            return loss, gradient + 2 * penalties * vector

        start = np.random.default_rng(seed).normal(0, 0.1, len(penalties)) * is_hidden
        best = minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": _ITERATIONS}).x
        layer = best[:first_layer].reshape(-1, units)
        strong = _evidence(measures)[~true].max(initial=1e-3)
        scaling = {"low": low, "high": high, "mean": mean, "spread": spread, "strong": strong}
        return Model({**scaling, "weights": layer[:-1], "bias": layer[-1], "output": best[first_layer:]})


def _evidence(measures: Mapping[str, Array]) -> Array:
    return measures["score"] * measures["lddt_aligned"] ** 3


def _features(m: Mapping[str, Array]) -> Array:
    """``(hits, features)``. Those of the two sides come as the lesser and the greater, whichever is the query."""
    aligned, initial = np.maximum(m["aligned"], 1), np.maximum(m["initial_aligned"], 1)
    filled = [aligned / np.maximum(m[span], 1) for span in ("query_span", "target_span")]
    amounts = [m["score"], m["realigned_score"], aligned, initial, m["far_contacts"] * m["lddt_far"]]
    densities = [(m["contacts"] + m["target_contacts"]) / aligned, m["far_contacts"] / aligned]
    shares = [
        m["score"] / initial,
        m["realigned_score"] / aligned,
        m["gaps"] / aligned,
        m["initial_gaps"] / initial,
    ]
    lddts = [m["lddt"], m["lddt_reverse"]]
    return np.column_stack(
        [
            *np.log1p(amounts + densities),
            *shares,
            *(pick(*sides) for sides in (filled, lddts) for pick in (np.minimum, np.maximum)),
            m["lddt_aligned"],
            m["lddt_far"],
            m["identities"] / aligned,
            m["channel_scores"] / aligned[:, None],
            m["channel_scores"] / np.sqrt(aligned)[:, None],
            m["initial_channel_scores"] / initial[:, None],
            m["channel_self_scores"] / aligned[:, None],
        ]
    )
