"""Methods with no prefilter: every pair is aligned and ranked."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.compute.threads import ordered_map
from alphabetkit.searching.hits import Ranked
from alphabetkit.searching.shortlists import tickets_of
from alphabetkit.searching.stages import Stages

# A task is some residues of queries against a chunk of targets. Dense scorers share the cost of preparing a small
# chunk among many queries.
MATRIX_TASK, DENSE_TASK = (768, 1024), (8192, 256)


def rank_every_pair(
    stages: Stages, groups: Sequence[Array], max_hits: int, threads: int, advance: Callable[[float], None]
) -> list[list[Ranked]]:
    """For each group of queries, parts that hold its best hits and no more than a few times ``max_hits`` a query."""
    targets, most = stages.targets, (MATRIX_TASK if stages.method.sums_matrices else DENSE_TASK)[1]
    pairs = len(targets) * sum(map(len, groups))
    size = min(most, -(-pairs // (64 * threads)) * 32)  # whole vectors, and work for each thread

    def tasks() -> Iterator[tuple[int, Array]]:
        for k, first in enumerate(targets.starts[:-1]):
            lengths = targets.shard(k).lengths
            tickets = np.sort(tickets_of(lengths, first + np.arange(len(lengths))))[::-1]
            for start in range(0, len(tickets), size):
                yield from ((group, tickets[start : start + size]) for group in range(len(groups)))

    def align(task: tuple[int, Array]) -> tuple[int, Ranked]:
        group, chunk = task
        ranked = stages.ranked(groups[group], np.tile(chunk, (len(groups[group]), 1)))
        return group, ranked.take(np.arange(len(ranked.keys)))  # frees the room that the paths did not need

    kept: list[list[Ranked]] = [[] for _ in groups]
    for group, ranked in ordered_map(align, tasks(), threads):
        advance(len(ranked.keys) / len(targets))
        kept[group].append(ranked)
        if sum(len(part.keys) for part in kept[group]) > 8 * max_hits * len(groups[group]):
            merged = Ranked.concatenate(kept[group])
            kept[group] = [merged.take(merged.best_rows(max_hits))]
    return kept
