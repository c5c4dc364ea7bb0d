"""Opening inputs of any size in bounded memory."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory

from alphabetkit.components.interfaces import Alphabet
from alphabetkit.compute.cluster import Cluster
from alphabetkit.errors import MethodError
from alphabetkit.methods.loading import MethodSource, load_method
from alphabetkit.reading.listing import find_files
from alphabetkit.reading.options import ReadOptions
from alphabetkit.storage.database import Database
from alphabetkit.storage.opening import Inputs, joined, open_database, sorted_inputs, with_letters
from alphabetkit.storage.stored import LookedUp

_BYTES_IN_MEMORY = 2**25  # even as Foldcomp, these hold under a shard's residues


@contextmanager
def opened(
    inputs: Inputs,
    *,
    method: MethodSource | None = None,
    options: ReadOptions | None = None,
    threads: int | None = None,
    cluster: Cluster | None = None,
) -> Iterator[Database]:
    """As ``open_database``, but many structure files are first built into a temporary database.

    Args:
        method: That database stores its alphabets.
        cluster: Builds it, in its shared folder.
    """

    def read(paths: list[str]) -> Database:
        if all(size <= _BYTES_IN_MEMORY for size in accumulate(file.size for file in find_files(paths))):
            return open_database(paths, options=options, threads=threads)
        from alphabetkit.building.creating import createdb

        folder = cleanup.enter_context(
            TemporaryDirectory(prefix="alphabetkit-", dir=cluster.folder if cluster else None)
        )
        alphabets = _encoders(method)
        return createdb(
            paths,
            Path(folder, "db"),
            alphabets=alphabets,
            options=options,
            threads=threads,
            scheduler=cluster,
        )

    with ExitStack() as cleanup:
        parts, letters = sorted_inputs(inputs, None, options)
        yield joined(
            [with_letters(read(part), letters) if isinstance(part, list) else part for part in parts]
        )


def _encoders(method: MethodSource | None) -> list[Alphabet]:
    try:
        alphabets = () if method is None else load_method(method).alphabets
    except MethodError:  # it may name letters that another input brings; if not, its user says so
        return []
    return [alphabet for alphabet in alphabets if not isinstance(alphabet, LookedUp)]
