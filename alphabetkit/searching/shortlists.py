"""Each query's best targets so far, in an order that does not depend on the order of their arrival."""

import threading

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.compute.jit import compiled

_NO_TICKET = -1
_INDEX_BITS = 40


def tickets_of(lengths: Array, indexes: Array) -> Array:
    """A target stands in a shortlist as one int64, its ticket. Of two that tie, the smaller ticket wins:
    the shorter target, and then the earlier."""
    return lengths << _INDEX_BITS | indexes


def indexes_of(tickets: Array) -> Array:
    return tickets & ((1 << _INDEX_BITS) - 1)


class Shortlists:
    """The ``depth`` best-scoring targets of each query that reach its floor. Threads may offer more at once."""

    def __init__(self, floors: Array, depth: int) -> None:
        self.heaps = np.full((len(floors), depth, 2), _NO_TICKET, np.int64)  # a score and a ticket
        self.heaps[:, :, 0] = np.ceil(np.minimum(floors, 2**40))[:, None] - 1
        self._lock = threading.Lock()

    def offer(self, rows: Array, scores: Array, tickets: Array, bounds: Array | None = None) -> None:
        """``scores[q, t]`` is that of the query in row ``rows[q]`` against the target ``tickets[t]``.

        With ``bounds``, ``scores`` is flat like the ``tickets``, and each query's lie between its bound and the next.
        """
        given = rows, np.atleast_2d(scores), tickets, () if bounds is None else bounds
        with self._lock:
            _offer(self.heaps, *(np.array(each, np.int64, order="C", copy=None) for each in given))

    def entries(self, row: int) -> Array:
        """``(2, targets)``: one query's scores and tickets, in no order."""
        return self.heaps[row, self.heaps[row, :, 1] != _NO_TICKET].T

    def targets(self) -> list[Array]:
        return best_first(self.heaps)


def best_first(heaps: Array) -> list[Array]:
    """The indexes of the targets in each of some rows of ``Shortlists.heaps``."""
    scores, tickets = np.moveaxis(heaps, 2, 0)
    ordered = np.take_along_axis(tickets, np.lexsort((tickets, -scores)), axis=1)
    counts = (tickets != _NO_TICKET).sum(axis=1)
    return [row[:count] for row, count in zip(indexes_of(ordered), counts.tolist(), strict=True)]


@compiled
def _offer(heaps: Array, rows: Array, scores: Array, tickets: Array, bounds: Array) -> None:
    """Each row of ``heaps`` is a binary heap with its worst entry first."""
    depth = heaps.shape[1]
    for k in range(len(rows)):
        heap = heaps[rows[k]]
        row, first, end = (0, bounds[k], bounds[k + 1]) if len(bounds) else (k, 0, len(tickets))
        for column in range(first, end):
            score, ticket, place = scores[row, column], tickets[column], 0
            if score < heap[0, 0] or (score == heap[0, 0] and ticket > heap[0, 1]):
                continue
            while 2 * place + 1 < depth:
                child = 2 * place + 1
                if child + 1 < depth:
                    lead = heap[child, 0] - heap[child + 1, 0]
                    child += lead > 0 or (lead == 0 and heap[child, 1] < heap[child + 1, 1])
                if score < heap[child, 0] or (score == heap[child, 0] and ticket > heap[child, 1]):
                    break
                heap[place, 0], heap[place, 1], place = heap[child, 0], heap[child, 1], child
            heap[place, 0], heap[place, 1] = score, ticket
