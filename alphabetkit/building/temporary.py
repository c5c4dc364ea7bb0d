"""Opening inputs of any size in bounded memory."""

import logging
import shlex
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import accumulate

from alphabetkit.atomic import scratch_folder
from alphabetkit.components.interfaces import Alphabet
from alphabetkit.compute.cluster import Cluster
from alphabetkit.errors import MethodError
from alphabetkit.methods.loading import MethodSource, load_method
from alphabetkit.reading.listing import find_files
from alphabetkit.reading.options import ReadOptions
from alphabetkit.storage.database import Database, read_database
from alphabetkit.storage.opening import Inputs, Part, origin_of, read_inputs, read_structures
from alphabetkit.storage.stored import LookedUp

_BYTES_IN_MEMORY = 2**25  # even as Foldcomp, these hold under a shard's residues
_log = logging.getLogger(__name__)


@contextmanager
def opened(
    inputs: Inputs,
    *,
    method: MethodSource | None = None,
    alphabets: Sequence[Alphabet] = (),
    options: ReadOptions | None = None,
    threads: int | None = None,
    cluster: Cluster | None = None,
) -> Iterator[Database]:
    """As ``open_database``, but many structure files, or a Foldseek database, go through a temporary database.

    Args:
        method, alphabets: What that database stores.
        cluster: Builds it, in its shared folder.
    """

    def read(paths: list[str]) -> Database:
        if all(size <= _BYTES_IN_MEMORY for size in accumulate(file.size for file in find_files(paths))):
            return read_structures(paths, options, threads)
        return built(paths, origin_of(paths))

    def prepare(database: Database) -> Database:
        if not any(source.is_foreign for source in database.sources):
            return database
        if not database.is_one_shard:
            _log.info(
                "%s is converted for this command alone; to do it once: alphabetkit createdb %s -o NEW",
                *(database.origin, shlex.quote(database.origin)),
            )
        return built(database, database.origin)

    def built(part: Part, origin: str) -> Database:
        from alphabetkit.building import creating, jobs, recipe, shards  # a small search does without them

        folder = cleanup.enter_context(scratch_folder(cluster.folder if cluster else None))
        tracks = recipe.choose_tracks(
            _encoders(method, alphabets), [[] if isinstance(part, list) else part.parts]
        )
        builder = shards.Builder(folder, tracks, options or ReadOptions(), jobs.SHARD_RESIDUES, (), threads)
        creating.build(builder, [part], folder / "db", cluster, is_temporary=True)
        return read_database(folder / "db", origin)

    with ExitStack() as cleanup:
        yield read_inputs(inputs, None, options, read, prepare)


def _encoders(method: MethodSource | None, alphabets: Sequence[Alphabet]) -> list[Alphabet]:
    # The method may name letters that another input brings. If it is wrong, whoever runs it says so.
    with suppress(MethodError):
        alphabets = [*alphabets, *(() if method is None else load_method(method).alphabets)]
    return [alphabet for alphabet in alphabets if not isinstance(alphabet, LookedUp)]
