"""The whole of SCOPe40 2.01, as Foldseek's authors publish it, downloaded once into a dataset's folder."""

import logging
import os
import tempfile
from itertools import groupby
from pathlib import Path

import numpy as np
import pooch
import pyarrow as pa

from alphabetkit.chains import Chains
from alphabetkit.datasets import folder as layout
from alphabetkit.datasets.alignments import read_alignments
from alphabetkit.datasets.labelled import Dataset
from alphabetkit.datasets.references import fold_alignments
from alphabetkit.datasets.splits import scope_splits
from alphabetkit.errors import InputError
from alphabetkit.reading.structures import read_chains
from alphabetkit.reading.text import read_text

STRUCTURES_URL = "https://wwwuser.gwdg.de/~compbiol/foldseek/scop40pdb.tar.gz"
LABELS_URL = "https://raw.githubusercontent.com/steineggerlab/foldseek-analysis/main/scopbenchmark/data/scop_lookup.fix.tsv"
LABELS_SHA256 = "35a09c180af6c224287330e474b02469da58d03cf3efb771f49327f250aa6453"
CACHE_VARIABLE, MIRROR_VARIABLE = "ALPHABETKIT_CACHE", "ALPHABETKIT_SCOPE40_MIRROR"
# The archive has no published hash, so it is judged by how many of the labelled domains it holds.
_LEAST_SHARE = 0.99
_log = logging.getLogger(__name__)


def cached_folder(threads: int | None) -> Path:
    folder = Path(os.environ.get(CACHE_VARIABLE) or pooch.os_cache("alphabetkit"), "scope40")
    if (folder / layout.LABELS).exists():
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".download-", dir=folder) as downloads:
        listed = read_text(_download(LABELS_URL, LABELS_SHA256, downloads)).split()
        labels = dict(zip(listed[::2], listed[1::2], strict=True))
        chains = _domains(read_chains(_download(STRUCTURES_URL, None, downloads), threads=threads), labels)
    if len(chains) < _LEAST_SHARE * len(labels):
        raise InputError(
            f"scope40: the archive holds {len(chains):,} of the {len(labels):,} domains; try again"
        )
    splits = dict(zip(labels, scope_splits(np.array(list(labels.values()))).tolist(), strict=True))
    layout.write_folder(folder, chains, labels, splits, None, {"groups": "given"})
    return folder


def cached_alignments(folder: Path, dataset: Dataset, threads: int | None) -> pa.Table:
    path = folder / layout.ALIGNMENTS
    if not path.exists():
        _log.info(
            "scope40 comes with no reference alignments; making them once, which takes TM-align a while"
        )
        layout.write_alignments(fold_alignments(dataset.chains, dataset.labels, threads=threads), path)
    return read_alignments(path)


def _download(url: str, sha256: str | None, folder: str) -> str:
    name = url.rpartition("/")[2]
    if mirror := os.environ.get(MIRROR_VARIABLE):
        url = f"{mirror.rstrip('/')}/{name}"
    try:
        return pooch.retrieve(url, sha256, name, folder)
    except (OSError, ValueError) as error:  # from requests, and from a hash that differs
        raise InputError(
            f"scope40: could not download {url} ({error}); {MIRROR_VARIABLE} can name a copy"
        ) from error


def _domains(chains: Chains, labels: dict[str, str]) -> Chains:
    """The labelled entries. A domain like ``d1o7d.1`` spans several chains, which are joined again."""
    owners = [name if name in labels else name.rpartition("_")[0] for name in chains.names]
    kept = [index for index, owner in enumerate(owners) if owner in labels]
    chains = chains.take(kept)
    runs = {owner: next(run) for owner, run in groupby(range(len(kept)), lambda k: owners[kept[k]])}
    offsets = chains.offsets[[*runs.values(), len(kept)]]
    return Chains(list(runs), offsets, chains.sequence, chains.atoms, chains.numbers, chains.insertions)
