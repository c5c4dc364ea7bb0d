"""``download``: a public Foldseek database, fetched and converted."""

import logging
import os
import shutil
from pathlib import Path
from typing import NamedTuple

from alphabetkit.building.creating import createdb
from alphabetkit.building.fetching import fetch, file_name, size_of, unpack
from alphabetkit.building.output import clear, locked, refuse_replacing
from alphabetkit.errors import InputError, suggest
from alphabetkit.methods.loading import MethodSource, load_method
from alphabetkit.reading.text import read_text
from alphabetkit.storage.database import Database
from alphabetkit.storage.foldseek import names
from alphabetkit.storage.foldseek.database import FoldseekDatabase

# Of the bytes that are fetched: they unpack to about 1.4 times as many, and convert to 3 times that.
_ROOM = 6
_HOST = "https://foldseek.steineggerlab.workers.dev"
_log = logging.getLogger(__name__)


class Public(NamedTuple):
    """A database that Foldseek offers.

    Attributes:
        stem: The name of its files.
        address: Of a ``.tar.gz``, or of a list of its files' addresses.
        members: That of the archive of its clusters' members, if they are not in the first.
    """

    description: str
    stem: str
    address: str
    members: str | None = None


def _hosted(description: str, stem: str, members: str | None = None) -> Public:
    return Public(description, stem, f"{_HOST}/{stem}.tar.gz", members)


PUBLIC = {
    "PDB": Public("The Protein Data Bank", "pdb", f"{_HOST}/pdb100.tar.gz"),
    "CATH50": _hosted("CATH's domains from the PDB and AlphaFold DB, at 50% identity", "cath50"),
    "Alphafold/Swiss-Prot": _hosted("AlphaFold DB's models of Swiss-Prot", "afdb_swissprot"),
    "Alphafold/Proteome": _hosted("AlphaFold DB's models of whole proteomes", "afdb_proteome"),
    "Alphafold/UniProt50": _hosted(
        "AlphaFold DB at 50% identity", "afdb50", f"{_HOST}/afdb50clusearch.tar.gz"
    ),
    "Alphafold/UniProt50-minimal": _hosted("The same, with no members to ask for", "afdb50"),
    "Alphafold/UniProt": _hosted("All of AlphaFold DB: about 700 GB to fetch", "afdb"),
    "ESMAtlas30": Public(
        "The ESM Metagenomic Atlas at 30% identity",
        "highquality_clust30",
        "https://raw.githubusercontent.com/facebookresearch/esm/main/scripts/atlas/v0/highquality_clust30/foldseekdb.txt",
    ),
    "BFVD": Public(
        "Models of viral proteins", "bfvd", "https://bfvd.steineggerlab.workers.dev/bfvd_foldseekdb.tar.gz"
    ),
    "BFMD": _hosted("Models of complexes", "bfmd"),
    "TED": _hosted("The Encyclopedia of Domains, over all of AlphaFold DB", "teddb"),
    "TED50": _hosted("The same, over AlphaFold DB at 50% identity", "teddb_afdb50"),
}


def download(
    name: str | None = None,
    output: str | os.PathLike[str] | None = None,
    *,
    members: bool = False,
    method: MethodSource = "default",
    mirror: str | None = None,
    threads: int | None = None,
) -> Database | dict[str, str]:
    """Fetch a public database, convert it, and return it opened. After a failure, the same call resumes.

    With no name, it returns what each of them is.

    Args:
        members: Of a clustered database, store all members and not only the representatives.
        method: Store this method's alphabets.
        mirror: The address of a folder that has the same files, to fetch them from instead.

    >>> download()["BFVD"]
    'Models of viral proteins'
    """
    if name is None:
        return {name: public.description for name, public in PUBLIC.items()}
    public = {known.lower(): each for known, each in PUBLIC.items()}.get(name.lower())
    if public is None:
        raise InputError(f"there is no public database named '{name}'. {suggest(name, PUBLIC)}")
    if output is None:
        raise InputError("expected the name of the database to write, as the output (-o), got none")
    refuse_replacing(Path(output))
    method = load_method(method)  # a mistake should not show only after hours
    with locked(folder := Path(f"{Path(output).resolve()}.download")):
        try:
            files = _gathered(public, members, mirror, folder)
            source = FoldseekDatabase(_chosen(files / public.stem, name, members), name)
            # Foldseek allows a name twice, which is no reason to lose the rest.
            database = createdb(Database([source]), output, method=method, duplicates="skip", threads=threads)
        except BaseException:
            if any(path.suffix != ".version" for path in folder.glob("*/*")):
                _log.info("%s holds what was fetched; the same command goes on from there", folder)
            else:
                clear(folder)
            raise
        clear(folder)
    return database


def _gathered(public: Public, members: bool, mirror: str | None, folder: Path) -> Path:
    """The folder of the database's files."""

    def mirrored(address: str) -> str:
        return f"{mirror.rstrip('/')}/{file_name(address)}" if mirror else address

    fetched, files = folder / f"{public.stem}.fetched", folder / public.stem
    fetched.mkdir(exist_ok=True)
    files.mkdir(exist_ok=True)
    addresses = [public.address, public.members] if members and public.members else [public.address]
    if public.address.endswith(".txt"):
        addresses = read_text(fetch(mirrored(public.address), fetched)).split()
    lacking = [mirrored(each) for each in addresses if not (fetched / f"{file_name(each)}.done").exists()]
    _require_room(sum(map(size_of, lacking)), fetched)
    for address in lacking:
        path = fetch(address, fetched)
        if path.name.endswith(".tar.gz"):
            unpack(path, files, address)
        else:
            path.replace(files / path.name)
        (fetched / f"{path.name}.done").touch()
        path.unlink(missing_ok=True)
    return files


def _require_room(size: int, folder: Path) -> None:
    needed = _ROOM * size - sum(path.stat().st_size for path in folder.iterdir())
    if needed > (free := shutil.disk_usage(folder).free):
        raise InputError(
            f"{folder.parents[1]}: fetching {size / 1e9:,.1f} GB and converting it needs about {needed / 1e9:,.1f} GB, "
            f"and {free / 1e9:,.1f} GB are free"
        )


def _chosen(stem: Path, name: str, members: bool) -> str:
    whole = f"{stem}{names.MEMBERS}"
    if not names.is_foldseek(stem):
        raise InputError(
            f"{name}: expected a Foldseek database named {stem.name} in {stem.parent}, found none"
        )
    if members != names.is_foldseek(whole):
        if members:
            raise InputError(f"{name} is not clustered, or comes without its members; leave out --members")
        _log.info("%s is clustered, so its representatives are stored; --members stores all", name)
    for part in names.PARTS if members else ():
        # The members' data starts with the representatives', through a link that may name the publisher's file.
        if Path(f"{whole}{part}.1").exists() and not (link := Path(f"{whole}{part}.0")).exists():
            link.unlink(missing_ok=True)
            link.symlink_to(stem.name + part)
    return whole if members else str(stem)
