"""The loss for fitting anything that orders hits: each true hit should come before all its query's false ones."""

import numpy as np

from alphabetkit.arrays import Array


def ranking_loss(keys: Array, queries: Array, true: Array, weights: Array) -> tuple[float, Array]:
    """The weighted sum over true hits of softplus(soft maximum of the false keys − its key), and its gradient.

    The arguments and the gradient are ``(hits,)``. ``queries`` holds small integers from 0, and ``true`` booleans.
    """
    false, count = ~true, int(queries.max()) + 1
    top = np.full(count, -1e30)
    np.maximum.at(top, queries[false], keys[false])
    shares = np.exp(keys[false] - top[queries[false]])
    totals = np.maximum(np.bincount(queries[false], shares, count), 1)
    margins = (top + np.log(totals))[queries[true]] - keys[true]
    losses = np.logaddexp(0, margins)
    pulls = weights[true] * np.exp(margins - losses)
    gradient = np.empty(len(keys))
    gradient[true] = -pulls
    gradient[false] = shares * (np.bincount(queries[true], pulls, count) / totals)[queries[false]]
    return float((weights[true] * losses).sum()), gradient
