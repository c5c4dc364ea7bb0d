"""The streaming metrics against plain loops over every hit."""

import numpy as np
import pytest

from alphabetkit.benchmarking.scores import CURVE_RATES, Ranking, score_rankings, sensitivities
from alphabetkit.datasets.groups import Groups


@pytest.fixture(params=[0, 1, 2])
def case(request):
    """Labels, and rankings that are noisy, cut short, and full of ties and negative keys."""
    rng = np.random.default_rng(request.param)
    labels = np.array([f"a.{rng.integers(8)}.{rng.integers(2)}.{rng.integers(3)}" for _ in range(90)])
    groups, rankings = Groups.of(labels), []
    for query in range(0, 90, 2):
        targets = np.delete(np.arange(90), query)
        keys = np.round(4 * (groups.kinship(query, targets) + rng.normal(size=89))) / 4
        order = np.argsort(-keys, kind="stable")[: rng.choice([0, 5, 89, 89])]
        rankings.append(Ranking(query, targets[order], keys[order]))
    return labels, groups, rankings, score_rankings(rankings, groups, np.arange(0, 90, 2))


def shared_levels(first, second):
    return sum(first.split(".")[:depth] == second.split(".")[:depth] for depth in (2, 3, 4))


def relatives(labels, query):
    """How many share just the family, the superfamily and the fold."""
    levels = [shared_levels(labels[query], label) for label in np.delete(labels, query)]
    return np.array([levels.count(level) for level in (3, 2, 1)])


def test_sensitivity_in_both_forms(case):
    labels, groups, rankings, scores = case
    counted = [ranking for ranking in rankings if relatives(labels, ranking.query).all()]
    queries = np.array([ranking.query for ranking in counted])
    found = np.zeros((len(counted), 3))
    for row, (query, targets, _) in enumerate(counted):
        for target in targets:
            if not (level := shared_levels(labels[query], labels[target])):
                break
            found[row, 3 - level] += 1
    possible = np.array([relatives(labels, query) for query in queries])
    assert np.array_equal(sensitivities(scores.found, groups, queries, corrected=True), found / possible)
    assert np.array_equal(sensitivities(scores.found, groups, queries), found / np.add(possible, [0, 1, 1]))


def test_errors_per_query(case):
    labels, _, rankings, scores = case
    hits = [
        (-key, shared_levels(labels[q], labels[t]))
        for q, *own in rankings
        for t, key in zip(*own, strict=True)
    ]
    possible = sum(relatives(labels, ranking.query)[:2].sum() for ranking in rankings)
    for rate, sensitivity in zip(CURVE_RATES, scores.by_errors, strict=True):
        true = false = 0
        for _, level in sorted(hits):
            true, false = true + (level >= 2), false + (level == 0)
            if false > rate * len(rankings):
                break
        assert sensitivity == true / possible


@pytest.mark.parametrize("level", range(3))
def test_every_point_of_precision_and_recall_belongs_to_a_threshold(case, level):
    labels, groups, rankings, scores = case
    counted = [ranking for ranking in rankings if groups.is_query[ranking.query]]
    levels = [np.array([shared_levels(labels[q], labels[t]) for t in targets]) for q, targets, _ in counted]
    possible = np.array([relatives(labels, ranking.query)[: level + 1].sum() for ranking in counted])
    points = []
    for threshold in np.arange(8, -5, -0.25):
        passing = [own[ranking.keys >= threshold] for own, ranking in zip(levels, counted, strict=True)]
        true, false = np.array([[np.sum(own >= 3 - level), np.sum(own == 0)] for own in passing]).T
        if (judged := true + false > 0).any():
            points.append([np.mean(true / possible), np.mean(true[judged] / (true + false)[judged])])
    curve = np.column_stack(scores.precision_recall[level])
    assert len(curve) > 10 and np.allclose(curve[[0, -1]], [points[0], points[-1]])
    assert np.abs(curve[:, None] - points).sum(axis=2).min(axis=1).max() < 1e-9
