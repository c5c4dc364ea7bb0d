"""Draws the images of alphabets.md: python docs/draw_atlas.py [NAME...]"""

import sys
from io import BytesIO
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image

import alphabetkit as ak
from alphabetkit import geometry
from alphabetkit.atomic import replacing

FOLDER = Path(__file__).with_name("images")
NAMES = ("3dn", "blurring", "3dx", "3di", "dihedral")


def draw(name: str) -> Figure:
    chains = ak.load_dataset().chains[:272]
    if name == "blurring":
        # The residue with the most classes of neighbour shows the most.
        found = geometry.bin_neighbours(chains.take([0]))
        classes = found.n_hot().reshape(-1, 4, found.grid.size // 4).sum(axis=2)
        return ak.get_alphabet("3dn").blurring_picture(chains[0], int((classes + 0.1).prod(axis=1).argmax()))
    alphabet = ak.get_alphabet(name)
    return alphabet.picture() or geometry.draw_letters(
        chains,
        ak.encode_track(alphabet, chains),
        alphabet.size,
        symbols=alphabet.symbols,
        title=f"The letters of {name}",
    )


def save(figure: Figure, path: Path) -> None:
    """With a palette, which makes the file a third of the size."""
    full = BytesIO()
    figure.savefig(full, format="png", dpi=100 if figure.get_figheight() < 15 else 80)
    with replacing(path) as stream:
        Image.open(full).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=50).save(
            stream, "png", optimize=True
        )


if __name__ == "__main__":
    for name in sys.argv[1:] or NAMES:
        save(draw(name), FOLDER / f"atlas-{name}.png")
