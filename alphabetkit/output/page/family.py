"""The page of a multiple alignment, with its members superposed."""

from collections.abc import Sequence
from typing import BinaryIO

from alphabetkit.arrays import Array
from alphabetkit.chains import Chains
from alphabetkit.output.page.document import moved, packed, packed_traces, write_document


def write_family(
    chains: Chains, rows: Sequence[str], motions: Array | None, stream: BinaryIO, summary: str = ""
) -> None:
    """``rows`` are whole sequences with ``-``. ``motions``, ``(members, 3, 4)``, move them into one frame."""
    blocks = {"index": packed({"names": chains.names, "rows": list(rows), "summary": summary})}
    if motions is not None:
        traces = [moved(chain.ca, motion) for chain, motion in zip(chains, motions, strict=True)]
        blocks["traces"] = packed_traces(traces, traces[0][0])
    write_document("family", blocks.items(), stream)
