"""A dataset grown with synthetic decoys, for measuring at sizes that have no labels.

    python benchmarks/synthetic.py DATASET FOLDER [--times 100] [--seed 0]

FOLDER gets archives of PDB files, 1.tar to 99.tar, each with as many decoys as the dataset has entries. A decoy is a
copy of a training domain, named DOMAIN~N, bent smoothly to an RMSD of 1 to 3 Å and with half its amino acids drawn
again. Since no fold is in two splits, it is a false hit for every validation and test query.
"""

import argparse
import io
import tarfile
from pathlib import Path

import gemmi
import numpy as np

import alphabetkit as ak
from alphabetkit.arrays import Array
from alphabetkit.atomic import replacing

ATOMS = ("n", "ca", "c", "o")
WAVES, WAVELENGTH = 3, 80  # Å; longer than a domain is wide, so that neighbours move together
LINE = b"ATOM  00000  AAA RRR A0000    xxxx.xxxyyyy.yyyzzzz.zzz  1.00\n"
NUMBERS = np.array([b"%5d" % number for number in range(100_000)]).view(np.uint8).reshape(-1, 5)
RESIDUES = np.array(
    [gemmi.expand_one_letter(chr(code), gemmi.ResidueKind.AA) or "UNK" for code in range(128)], "S3"
)
COORDINATES = np.array([b"%8.3f" % (step / 100) for step in range(-99_999, 100_000)])


def bent(xyz: Array, random: np.random.Generator) -> Array:
    """``(atoms, 3)`` points moved by a few plane waves, less the part of them that is a rigid motion."""
    xyz = xyz - xyz.mean(axis=0)
    directions = random.normal(size=(3, WAVES))
    directions *= 2 * np.pi / WAVELENGTH / np.linalg.norm(directions, axis=0)
    phases = (xyz @ directions + random.uniform(0, 2 * np.pi, WAVES)).astype(np.float32)
    moves = np.sin(phases) @ random.normal(size=(WAVES, 3))
    moves -= moves.mean(axis=0)
    moments, cross = xyz.T @ xyz, xyz.T @ moves
    twist = (cross - cross.T)[[1, 2, 0], [2, 0, 1]]
    turn = np.linalg.solve(moments.trace() * np.eye(3) - moments, twist)
    moves -= xyz @ np.cross(turn, np.eye(3))
    return xyz + moves * random.uniform(1, 3) / np.sqrt(3 * np.mean(moves**2))


def pdb_text(sequence: Array, xyz: Array) -> bytes:
    """From ASCII codes and ``(4 × residues, 3)`` coordinates, which are written to 0.01 Å."""
    lines = np.tile(np.frombuffer(LINE, np.uint8), (len(sequence), len(ATOMS), 1))
    lines[:, :, 6:11] = NUMBERS[1 : len(xyz) + 1].reshape(-1, len(ATOMS), 5)
    lines[:, :, 13:16] = np.frombuffer(b"N  CA C  O  ", np.uint8).reshape(-1, 3)
    lines[:, :, 17:20] = RESIDUES[sequence].view(np.uint8).reshape(-1, 1, 3)
    lines[:, :, 22:26] = NUMBERS[1 : len(sequence) + 1, None, 1:]
    steps = np.rint(100 * xyz).astype(int) + len(COORDINATES) // 2
    lines[:, :, 30:54] = COORDINATES[steps].view(np.uint8).reshape(-1, len(ATOMS), 24)
    return lines.tobytes() + b"END\n"


def write_decoys(data: ak.Dataset, folder: Path, times: int, seed: int = 0) -> list[Path]:
    """The archives that make the dataset ``times`` its size. Those already in the folder are kept."""
    chains, paths = data.chains.take(data.indexes("train")), []
    xyz = np.stack([chains.atoms[name] for name in ATOMS], axis=1).astype(np.float64)
    for number in range(1, times):
        paths.append(folder / f"{number}.tar")
        if paths[-1].exists():
            continue
        random = np.random.default_rng([seed, number])
        with replacing(paths[-1]) as stream, tarfile.open(fileobj=stream, mode="w") as archive:
            for place in range((number - 1) * len(data), number * len(data)):
                copy, index = divmod(place, len(chains))
                sequence = chains.sequence[chains.span(index)].copy()
                redrawn = random.permutation(len(sequence))[: len(sequence) // 2]
                sequence[redrawn] = random.choice(chains.sequence, len(redrawn))
                text = pdb_text(sequence, bent(xyz[chains.span(index)].reshape(-1, 3), random))
                member = tarfile.TarInfo(f"{chains.names[index]}~{copy + 1}.pdb")
                member.size = len(text)
                archive.addfile(member, io.BytesIO(text))
    return paths


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("dataset")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--times", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    write_decoys(ak.load_dataset(options.dataset), options.folder, options.times, options.seed)


if __name__ == "__main__":
    main()
