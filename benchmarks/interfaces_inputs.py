"""What the rows of ``interfaces.py`` are made of, and their inputs, each made from the dataset when first needed."""

import gzip
import shlex
import shutil
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import gemmi
import numpy as np
from joined_domains import join
from processes import timed

import alphabetkit as ak
from alphabetkit import fitting, geometry
from alphabetkit.arrays import Array
from alphabetkit.output.superposed import write_superposed

Work = (
    str | Callable[..., object]
)  # a command line or a function; either names the attributes of Inputs it needs


class Peer(NamedTuple):
    name: str
    work: Work


class Row(NamedTuple):
    name: str
    ours: Any
    peer: Peer


def kept(suffix: str = "") -> Callable[[Callable[["Inputs", Path], object]], Any]:
    """Makes a method that fills a path into an attribute with that path, which later runs reuse."""

    def decorate(make: Callable[["Inputs", Path], object]) -> Any:
        def path(inputs: "Inputs") -> Path:
            home = inputs.folder / make.__name__
            if not (home / "done").exists():
                shutil.rmtree(home, ignore_errors=True)
                home.mkdir(parents=True)
                make(inputs, home / f"{make.__name__}{suffix}")
                (home / "done").touch()
            return home / f"{make.__name__}{suffix}"

        return cached_property(path)

    return decorate


def write_files(chains: Iterable[ak.Chain], folder: Path, suffix: str = ".pdb") -> None:
    for k, chain in enumerate(chains):
        write_superposed(ak.Chains.of([chain]), np.eye(3, 4), folder / f"{k}{suffix}")


def copy_files(files: Iterable[Path], folder: Path) -> None:
    folder.mkdir()
    for file in files:
        shutil.copy(file, folder)


@dataclass
class Inputs:
    dataset: Path
    real: Path
    folder: Path
    threads: int
    python = sys.executable

    def __post_init__(self) -> None:
        self.out, self.kernels = self.folder / "out", self.folder / "kernels"
        self.files, self.models = self.dataset / "pdb", self.real / "predicted"
        self.folder.mkdir(parents=True, exist_ok=True)

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)

    def command(self, line: str) -> list[str]:
        return [word.format_map(self) for word in shlex.split(line)]

    def sample(self, count: int, seed: int = 0) -> ak.Chains:
        return self.chains.take(fitting.sample_indexes(len(self.chains), count, seed))

    def joined(self, residues: int, seed: int) -> ak.Chain:
        """Real domains, placed one after another so that each touches the last."""
        random = np.random.default_rng(seed)
        order = random.permutation(len(self.chains))
        count = np.searchsorted(np.cumsum(self.chains.lengths[order]), residues)
        return join(list(self.chains.take(order[:count])), random)

    # Files

    @kept(".db")
    def db(self, path: Path) -> None:
        timed("alphabetkit", "createdb", self.files, "-o", path)

    @kept()
    def foldseek_db(self, path: Path) -> None:
        timed("foldseek", "createdb", self.files, path)
        timed("foldseek", "createindex", path, path.with_name("tmp"))

    @kept(".pdb")
    def one(self, path: Path) -> None:
        """A domain of the median length."""
        write_superposed(self.chains.take([self.middle]), np.eye(3, 4), path)

    @kept(".pdb")
    def other(self, path: Path) -> None:
        """Its best hit after itself."""
        name = ak.search(self.one, self.database)["target"][1].as_py()
        write_superposed(self.chains.take([self.chains.names.index(name)]), np.eye(3, 4), path)

    @kept()
    def hundred(self, path: Path) -> None:
        write_files(self.sample(100), path)

    @kept()
    def some_models(self, path: Path) -> None:
        copy_files(sorted(self.models.iterdir())[::14], path)

    @kept()
    def complexes(self, path: Path) -> None:
        copy_files(sorted((self.real / "complexes").iterdir())[:40], path)

    @kept()
    def family(self, path: Path) -> None:
        """The median domain's fifty best hits."""
        ak.export(
            self.database,
            path,
            names=ak.search(self.one, self.database, max_hits=50, evalue=np.inf)["target"].to_pylist(),
        )

    @kept(".fasta")
    def aligned(self, path: Path) -> None:
        ak.msa(self.family, output=path)

    @kept()
    def many(self, path: Path) -> None:
        write_files(self.some, path)

    @kept()
    def builtin_files(self, path: Path) -> None:
        write_files(self.builtin.chains, path)

    @kept()
    def thirty(self, path: Path) -> None:
        write_files(self.builtin.chains.take(slice(30)), path)

    @kept()
    def long(self, path: Path) -> None:
        write_files((self.joined(3000, seed) for seed in range(10)), path)

    @kept()
    def two_long(self, path: Path) -> None:
        write_files((self.joined(1000, seed) for seed in range(2)), path)

    @kept(".cif")
    def titin(self, path: Path) -> None:
        write_superposed(ak.Chains.of([self.joined(35_000, 0)]), np.eye(3, 4), path)

    @kept()
    def peptides(self, path: Path) -> None:
        chains = self.sample(3000)
        pieces = [slice(5, 5 + length) for length in np.random.default_rng(0).integers(8, 31, len(chains))]
        cut = (
            ak.Chain("", chain.sequence[piece], {name: xyz[piece] for name, xyz in chain.atoms.items()})
            for chain, piece in zip(chains, pieces, strict=True)
        )
        write_files(cut, path)

    @kept(".cif.gz")
    def assembly(self, path: Path) -> None:
        """Like a capsid: 120 copies each of ten chains."""
        structure = gemmi.Structure()
        model = structure.add_model(gemmi.Model(1))
        for k in range(1200):
            part = gemmi.read_structure(str(self.hundred / f"{k % 10}.pdb"))[0]
            shift = gemmi.Vec3(*(80.0 * np.array(np.unravel_index(k, (11, 11, 11)))))
            part.transform_pos_and_adp(gemmi.Transform(gemmi.Mat33(), shift))
            part[0].name = f"C{k}"
            model.add_chain(part[0])
        structure.setup_entities()
        structure.assign_subchains(force=True)
        structure.assign_label_seq_id(force=True)
        path.write_bytes(gzip.compress(structure.make_mmcif_document().as_string().encode(), 6))

    @kept(".fasta")
    def letters(self, path: Path) -> None:
        ak.encode(self.database, "3di", output=path)

    # Values in memory

    @property
    def first_name(self) -> str:
        return self.chains.names[0]

    @cached_property
    def database(self) -> ak.Database:
        return ak.open_database(self.db)

    @cached_property
    def chains(self) -> ak.Chains:
        return ak.Chains.of(list(self.database.chains))

    @cached_property
    def middle(self) -> int:
        return int(np.argsort(self.chains.lengths, kind="stable")[len(self.chains) // 2])

    @cached_property
    def pair(self) -> ak.Chains:
        return ak.read_chains([self.one, self.other])

    @cached_property
    def some(self) -> ak.Chains:
        return self.sample(500)

    @cached_property
    def some_database(self) -> ak.Database:
        return ak.open_database(self.some)

    @cached_property
    def titin_chain(self) -> ak.Chains:
        return ak.read_chains(self.titin)

    @cached_property
    def builtin(self) -> ak.Dataset:
        return ak.load_dataset()

    @cached_property
    def training(self) -> ak.TrainingSet:
        return self.builtin.training_set()

    @cached_property
    def training_letters(self) -> Array:
        return ak.encode_track(ak.get_alphabet("3di"), self.training.chains)

    @cached_property
    def blurry(self) -> Array:
        found = geometry.bin_neighbours(self.some)
        return ak.get_alphabet("3dn").blur.vectors(found, fitting.sample_indexes(self.some.residues, 2000))

    @cached_property
    def result(self) -> ak.Benchmark:
        return ak.benchmark()

    @cached_property
    def points(self) -> Array:
        return np.random.default_rng(0).random((100_000, 64), np.float32)
