"""Each query's best hits superposed on it, as files in a folder with a PyMOL and a ChimeraX script.

A script is a program, so only numbers and names cut down to letters, digits and ``_`` ever go into one.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np

from alphabetkit.arrays import Array, runs
from alphabetkit.atomic import replacing
from alphabetkit.chains import Chains
from alphabetkit.engine.measures import QUERY, TARGET
from alphabetkit.errors import InputError
from alphabetkit.output.columns import chains_of
from alphabetkit.searching.hits import Hits

_SHOWN = 3  # hits; the others are loaded, and switched off
_LONGEST_NAME = 80
_QUERY_COLOUR, _COLOURS = "2f6fd0", ("f08c1a", "2a9d6a", "d1495b", "8e63c7", "17a9c2", "b8a112", "8a6552")


class Placed(NamedTuple):
    """A chain or a complex, the motion that puts it on the query, and its first and last aligned residues, from 0."""

    chain: Chains
    motion: Array
    ends: list[int]


class _Model(NamedTuple):
    """A written file's stem, its chain that matched (empty for all), and the authors' numbers of the aligned ends."""

    name: str
    chain: str
    first: int
    last: int
    colour: str


def check_folder(folder: str | os.PathLike[str]) -> None:
    """Files of an earlier search would pass for hits of this one, and they are not ours to delete."""
    path = Path(folder)
    if os.path.lexists(path) and (not path.is_dir() or any(path.iterdir())):
        found = "one that holds files" if path.is_dir() else "a file"
        raise InputError(f"{folder}: expected a new or empty folder for the superposed hits, found {found}")


def as_scenes(hits: Hits, most: int) -> list[list[Placed]]:
    """For each query that has hits: itself, and then the first ``most`` of them."""
    scenes = []
    for own in runs(hits.alignments.queries):
        query = chains_of(hits, QUERY, own.start).with_atoms()
        scenes.append([Placed(query, np.eye(3, 4), [0, query.residues - 1])])
        for row in range(own.start, own.stop)[:most]:
            target, ends = (
                chains_of(hits, TARGET, row).with_atoms(),
                hits.alignments.path(row)[[0, -1], TARGET],
            )
            scenes[-1].append(Placed(target, hits.measures["motion"][row], ends.tolist()))
    return scenes


def write_scenes(
    scenes: Iterable[list[Placed]],
    folder: str | os.PathLike[str],
    query_inputs: Sequence[object] = (),
    target_inputs: Sequence[object] = (),
) -> None:
    """A new folder inside ``folder`` for each. The inputs give the atoms that are not the backbone's."""
    for query, *hits in scenes:
        own = _new_folder(Path(folder), _safe(query.chain))
        models = [_write_model(query, own / "query.cif", query_inputs, _QUERY_COLOUR)]
        for rank, hit, colour in zip(count(1), hits, cycle(_COLOURS)):
            name = f"hit{rank:0{len(str(len(hits)))}}_{_safe(hit.chain)}.cif"
            models.append(_write_model(hit, own / name, target_inputs, colour))
        for name, script in (("view.pml", _pymol), ("view.cxc", _chimerax)):
            with replacing(own / name) as stream:
                stream.write("".join(f"{line}\n" for line in script(models)).encode())


def _safe(chains: Chains) -> str:
    name = (chains.files if len(chains) > 1 else chains.names)[0]
    return re.sub(r"[^A-Za-z0-9]+", "_", name)[:_LONGEST_NAME].strip("_") or "entry"


def _new_folder(parent: Path, name: str) -> Path:
    """Two names may be the same once they are safe, or to a file system that ignores case."""
    paths = (parent / (name if number == 1 else f"{name}-{number}") for number in count(1))
    path = next(path for path in paths if not os.path.lexists(path))
    path.mkdir(parents=True)
    return path


def _write_model(placed: Placed, path: Path, inputs: Sequence[object], colour: str) -> _Model:
    import gemmi  # a search of databases does without it

    from alphabetkit.output.superposed import write_superposed

    chain, motion, ends = placed
    write_superposed(chain, motion, path, inputs)
    # The file may have other chains too, and an entry's name need not tell which is its own.
    places = [gemmi.Position(*point) for point in chain.ca[ends] @ motion[:, :3].T + motion[:, 3]]
    owners = {
        each.chain.name
        for each in gemmi.read_structure(str(path))[0].all()
        if each.atom.name == "CA" and min(map(each.atom.pos.dist, places)) < 0.1
    }
    name = owners.pop() if len(owners) == len(chain) == 1 else ""
    first, last = sorted(chain.numbers[ends].tolist())
    return _Model(path.stem, name if re.fullmatch(r"[A-Za-z0-9]+", name) else "", first, last, colour)


def _pymol(models: list[_Model]) -> Iterator[str]:
    yield "# The query is blue. Each hit has a colour where it is aligned, and is grey elsewhere."
    yield "/import os, pymol; os.chdir(os.path.dirname(os.path.abspath(pymol.__script__)))"
    for rank, (name, chain, first, last, colour) in enumerate(models):
        own = f"{name} and chain {chain}" if chain else name
        span = "-".join(str(number).replace("-", "\\-") for number in (first, last))
        yield f"\nload {name}.cif, {name}"
        yield f"hide everything, {name}"
        yield f"show cartoon, {own}"
        yield f"show sticks, {own} and organic"
        yield f"color gray80, {name} and polymer"
        yield f"color 0x{colour}, {own} and polymer" + (f" and resi {span}" if chain and rank else "")
        yield from [f"disable {name}"] * (rank > _SHOWN)
    yield "\nbg_color white\norient query and rep cartoon"


def _chimerax(models: list[_Model]) -> Iterator[str]:
    yield "# The query is blue. Each hit has a colour where it is aligned, and is grey elsewhere."
    yield "# Open this in a new session: it counts on the models' numbers."
    for rank, (name, chain, first, last, colour) in enumerate(models):
        model = f"#{rank + 1}"
        own = f"{model}/{chain}" if chain else model
        yield f"\nopen {name}.cif autoStyle false"
        yield f"hide {model} atoms,cartoons"
        yield f"cartoon {own}"
        yield f"show {own} & ligand atoms"
        yield f"color {model} light gray"
        yield f"color {own}{f':{first}-{last}' if chain and rank else ''} #{colour}"
        yield from [f"hide {model} models"] * (rank > _SHOWN)
    yield "\nstyle stick\nset bgColor white\nview"
