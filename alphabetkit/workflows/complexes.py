"""``search`` and ``align`` for whole complexes: their chains are searched, and the hits put together."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice
from typing import Any, cast

import numpy as np

from alphabetkit.arrays import batches
from alphabetkit.complexes.grouping import Complexes, copies
from alphabetkit.complexes.matching import ChainHits, by_query, complex_hits
from alphabetkit.compute.cluster import Scheduler
from alphabetkit.compute.threads import ordered_map
from alphabetkit.engine.measures import check_measures
from alphabetkit.searching.defaults import MAX_HITS
from alphabetkit.searching.plan import Job
from alphabetkit.searching.running import run_job
from alphabetkit.searching.selection import Selection

_WAVE_CHAINS = 256  # so many chains' hits are in memory at once


def run_complexes[Result](
    job: Job,
    finish: Callable[..., Result],
    *arguments: Any,
    threads: int | None = None,
    scheduler: Scheduler = None,
) -> Iterator[Result]:
    """As ``run_job``, with the ``ComplexHits`` of each query's file. A cluster searches only the chains."""
    check_measures(["motion"], "comparing complexes", job.method, job.queries, job.targets)
    queries = Complexes(job.queries)
    targets = queries if job.targets is job.queries else Complexes(job.targets)
    # Only one of a query's equal chains is searched, so a capsid costs little more than its protein.
    groups = [copies(queries.chains([k])) for k in range(len(queries))]
    chosen = np.concatenate(
        [queries.entries([k])[[group[0] for group in own]] for k, own in enumerate(groups)]
    )

    def compared(task: tuple[int, list[ChainHits]]) -> Result:
        k, found = task
        return finish(complex_hits(job, queries.chains([k]), groups[k], found, targets), *arguments)

    parts = run_job(_for_chains(job), by_query, chosen=chosen, threads=threads, scheduler=scheduler)
    with closing(cast("Generator[list[ChainHits]]", parts)):
        found = chain.from_iterable(parts)
        for wave in batches(np.array(list(map(len, groups))), _WAVE_CHAINS):
            tasks = [(k, list(islice(found, len(groups[k])))) for k in range(wave.start, wave.stop)]
            yield from ordered_map(compared, tasks, threads)


def _for_chains(job: Job) -> Job:
    """Floors and limits are for the complexes. Only where no E-value ends a chain's hits must a number do so."""
    most = None if job.goes_in_rounds else job.selection.max_hits
    selection = Selection(most and max(most, MAX_HITS), job.selection.evalue, clades=job.selection.clades)
    # A likeness of one domain, or one that only relatives show, says little of a complex and costs much to find.
    prefilter = job.method.prefilter and job.method.prefilter.model_copy(update={"relatives": None})
    return replace(
        job, method=replace(job.method, prefilter=prefilter), selection=selection, by_domains=False
    )
