"""The vector kernels against the plain aligner."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import plain
from alphabetkit.arrays import frozen, offsets_of
from alphabetkit.compute.simd.vector import target_has
from alphabetkit.engine import scanning, tracing
from alphabetkit.engine.letters import Letters
from alphabetkit.engine.tables import DenseScores, MatrixScores


class Problem:
    """Random alphabets, weights, gap costs and lengths. ``strength`` scales the scores."""

    def __init__(self, seed, strength, longest=40, targets=70):
        rng = np.random.default_rng(seed)
        sizes = rng.choice([1, 2, 5, 16, 17, 20, 32, *[33, 64, 300] * (seed % 2)], rng.integers(1, 6))
        self.matrices = [
            np.rint(strength * rng.uniform(0.2, 1) * (rng.integers(-4, 3, (n, n)) + 3 * np.eye(n))).astype(
                int
            )
            for n in sizes
        ]
        self.gap_open = int(rng.integers(1, 12 * strength))
        self.gap_extend = int(rng.choice([0, self.gap_open, rng.integers(0, self.gap_open + 1)]))

        def chain(length):
            return np.column_stack([rng.integers(0, n, length) for n in sizes]).astype(np.uint16)

        self.queries = [chain(1), chain(rng.integers(2, longest)), chain(longest)]
        self.targets = [chain(1), *(chain(rng.integers(1, longest)) for _ in range(targets)), *self.queries]
        self.targets.append(np.delete(self.queries[-1], slice(longest // 2, longest // 2 + 3), axis=0))
        self.lengths = np.array([len(target) for target in self.targets])
        self.starts = offsets_of(self.lengths)[:-1]
        every = np.concatenate(self.targets)
        self.letters = Letters(
            [
                part.astype(np.min_scalar_type(part.max()))
                for part in np.split(every, [3], axis=1)
                if part.size
            ]
        )
        self.scores = MatrixScores([(1, m) for m in self.matrices], self.gap_open, self.gap_extend, 1)

    def cells(self, query, target):
        return sum(matrix[np.ix_(query[:, k], target[:, k])] for k, matrix in enumerate(self.matrices))

    def expected(self, query):
        return [plain.best_score(self.cells(query, t), self.gap_open, self.gap_extend) for t in self.targets]

    def check_paths(self, scores, query, letters=None):
        ours = letters or Letters([query]), np.zeros_like(self.starts), np.full_like(self.starts, len(query))
        found, spans, pairs = tracing.trace_paths(
            scores, ours, (letters or self.letters, self.starts, self.lengths)
        )
        assert (found * scores.step).tolist() == self.expected(query)
        paths = [pairs[first:end] for first, end in spans]
        for target, path, score in zip(self.targets, paths, found * scores.step, strict=True):
            assert plain.path_score(self.cells(query, target), path, self.gap_open, self.gap_extend) == score
            assert (len(path) > 0) == (score > 0)
        return paths


CASES = [(seed, strength) for strength in (1, 5, 40, 1200) for seed in range(5)]


@pytest.mark.parametrize(("seed", "strength"), CASES)
def test_scores_and_paths_equal_the_plain_aligners(seed, strength):
    problem = Problem(seed, strength)
    offsets = offsets_of([len(query) for query in problem.queries])
    found = scanning.scan_scores(
        problem.scores,
        np.concatenate(problem.queries),
        offsets,
        problem.letters,
        problem.starts,
        problem.lengths,
    )
    assert (found * problem.scores.step).tolist() == [problem.expected(query) for query in problem.queries]
    for query in problem.queries:
        problem.check_paths(problem.scores, query)


@pytest.mark.parametrize(("seed", "strength"), CASES[::2])
def test_strided_scores_equal_the_plain_ones(seed, strength):
    problem, stride = Problem(seed, strength), 2 + seed % 4
    gaps = problem.gap_open, problem.gap_extend
    scores = MatrixScores([(1, m) for m in problem.matrices], *gaps, 1, stride=stride)
    queries = np.concatenate(problem.queries), offsets_of([len(query) for query in problem.queries])
    found = scanning.scan_scores(scores, *queries, problem.letters, problem.starts, problem.lengths)
    assert (found * scores.step).tolist() == [
        [plain.strided_score(problem.cells(query, target), *gaps, stride) for target in problem.targets]
        for query in problem.queries
    ]


@pytest.mark.parametrize("score", [254, 255, 256, 65_534, 65_535, 65_536, 200_001])
def test_scores_on_either_side_of_8_and_16_bits(score):
    letters = frozen(np.array([0] * (score // 127) + [1], np.uint16)[:, None])
    scores = MatrixScores([(1, np.array([[127, -1], [-1, score % 127]], np.int8))], 3, 1, 1)
    assert scores.widths[0] is np.int8
    whole = Letters([letters]), np.array([0]), np.array([len(letters)])
    assert scanning.scan_scores(scores, letters, offsets_of(whole[2]), *whole)[0, 0] == score
    assert tracing.trace_paths(scores, whole, whole)[0][0] == score


@pytest.mark.parametrize(("seed", "strength"), CASES[::3])
def test_dense_scores_take_the_same_kernel(seed, strength):
    problem = Problem(seed, strength)
    query = problem.queries[-1]
    cells = problem.cells(query, np.concatenate(problem.targets))
    problem.check_paths(DenseScores(cells, problem.gap_open, problem.gap_extend, 1), query, Letters([]))


@pytest.mark.parametrize(("seed", "strength"), CASES[::4])
def test_tracing_in_segments_gives_the_same_paths(seed, strength, monkeypatch):
    problem = Problem(seed, strength, longest=120, targets=6)
    whole = problem.check_paths(problem.scores, problem.queries[-1])
    monkeypatch.setattr(tracing, "TRACE_BYTES", 1)
    segmented = problem.check_paths(problem.scores, problem.queries[-1])
    assert all(np.array_equal(a, b) for a, b in zip(whole, segmented, strict=True))


@pytest.mark.skipif(not target_has("avx512f"), reason="without AVX-512, the other tests are the same")
def test_the_same_holds_with_avx2_alone():
    features = "+avx2,+avx,+fma,+sse4.2,+bmi,+bmi2,+popcnt,-avx512f"
    environment = os.environ | {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": features}
    files = [Path(__file__).with_name(f"test_{name}.py") for name in ("kernels", "seeds", "sketch")]
    command = [sys.executable, "-m", "pytest", "-n", "0", "-p", "no:cacheprovider", *files, "-k", "not avx2"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
