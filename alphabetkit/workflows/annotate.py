"""``annotate``: each query's domains, from its hits."""

import logging
from collections.abc import Generator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any

import numpy as np

from alphabetkit.atomic import Output
from alphabetkit.datasets.annotations import Annotations, read_labels
from alphabetkit.engine.measures import TARGET
from alphabetkit.methods.loading import MethodSource
from alphabetkit.output.architecture import architecture
from alphabetkit.output.columns import INTEGER, TEXT, descriptions
from alphabetkit.output.forms import Form
from alphabetkit.output.writing import Field
from alphabetkit.reading.options import ReadOptions
from alphabetkit.searching.defaults import DOMAIN_COLUMNS, DOMAIN_EVALUE
from alphabetkit.searching.hits import Hits
from alphabetkit.searching.running import run_job
from alphabetkit.storage.guard import check_output
from alphabetkit.storage.opening import Inputs, listed
from alphabetkit.workflows.request import Request

if TYPE_CHECKING:
    import pyarrow as pa

_log = logging.getLogger(__name__)
_MOST_COPIES = 512  # of one target in one query; titin has 300 domains


def annotate(
    query: Inputs,
    target: Inputs,
    *,
    labels: Annotations | None = None,
    method: MethodSource = "default",
    evalue: float = DOMAIN_EVALUE,
    columns: str | Sequence[str] = DOMAIN_COLUMNS,
    output: Output | None = None,
    header: bool = True,
    options: ReadOptions | None = None,
    target_options: ReadOptions | None = None,
    threads: int | None = None,
) -> "pa.Table | None":
    """Each query's domains: a row for the best hit of each stretch, in order along the query and without overlaps.

    A domain that has another inserted in it has a row for each side, with the same number in the column ``domain``.

    Args:
        labels: Those of the targets: SCOPe's, CATH's or ECOD's list, a table of names and labels, or a mapping.
            By default a target's label is its description.
        evalue: The largest of a domain.
        columns: Those of ``search``, and ``domain`` and ``label``.
        query, target, method, output, header, options, target_options, threads: As in ``search``.

    Returns:
        The domains, unless they went to ``output``.

    >>> import alphabetkit as ak
    >>> chains = ak.load_dataset().chains
    >>> ak.annotate(chains[0], chains, labels={chains.names[0]: "mine"}, columns="domain,label").to_pylist()
    [{'domain': 1, 'label': 'mine'}]
    """
    request = Request(
        listed(query),
        listed(target),
        method=method,
        max_hits=None,
        evalue=evalue,
        hits_per_pair=_MOST_COPIES,
        options=options,
        target_options=target_options,
    )
    form = Form.of(output, columns, header, {"domain": INTEGER, "label": TEXT})
    check_output(output, [*request.inputs, labels])
    with closing(_pieces(request, labels, form, threads)) as pieces:
        return form.write(pieces, output)


def _pieces(request: Request, labels: Annotations | None, form: Form, threads: int | None) -> Generator[Any]:
    with request.opened(form.names, threads) as job:
        known, annotated = None, 0
        if labels is not None:
            shards = map(job.targets.shard, range(job.targets.shard_count))
            known = read_labels(labels, [name for shard in shards for name in shard.chains.names]).values
            if lacking := np.count_nonzero(known == ""):
                _log.warning("%d of the %d targets have no label", lacking, len(known))

        def finish(hits: Hits) -> tuple[Any, int]:
            hits, numbers = architecture(hits)
            texts = descriptions(hits, TARGET) if known is None else known[hits.alignments.targets].tolist()
            piece = form.piece(hits, [Field("domain", INTEGER, numbers), Field("label", TEXT, texts)])
            return piece, len(np.unique(hits.alignments.queries))

        for piece, count in run_job(job, finish, threads=threads):
            annotated += count
            yield piece
        _log.info("%d of %d queries have a domain at E ≤ %g", annotated, len(job.queries), request.evalue)
