"""Structure files for tests, written from records that a test can alter first."""

import io
from dataclasses import dataclass, replace

import numpy as np
import pytest

import alphabetkit as ak
from alphabetkit.reading.residue_names import STANDARD

THREE = {letter: name for name, letter in STANDARD.items()} | {"X": "UNK"}
SEQUENCE = "MKHCDEAGLSTVWYFPQRNI"
# An ideal α-helix: each atom's radius, its angle in degrees and its height, from those of the Cα.
_HELIX = {
    "N": (1.56, -26.8, -0.92),
    "CA": (2.28, 0, 0),
    "C": (1.68, 26.9, 1.07),
    "O": (1.92, 20.8, 2.26),
    "CB": (3.31, -18.2, -0.8),
}


@dataclass(frozen=True)
class Atom:
    name: str
    residue: str
    chain: str
    number: int | str
    xyz: tuple
    insertion: str = ""
    conformer: str = ""
    hetero: bool = False
    polymer: bool = True
    bfactor: float = 0


def helix(sequence=SEQUENCE, chain="A", first=1, shift=0.0):
    """Atoms of a helix, ``shift`` Å from the axis of others."""
    atoms = []
    for k, letter in enumerate(sequence):
        for name, (radius, angle, height) in _HELIX.items():
            turn = np.radians(100 * k + angle)
            xyz = (radius * np.cos(turn) + shift, radius * np.sin(turn), 1.5 * k + height)
            if (name, letter) != ("CB", "G"):
                atoms.append(Atom(name, THREE[letter], chain, first + k, tuple(np.round(xyz, 3))))
    return atoms


def atoms_of(chain, chain_id="A"):
    """Atoms of a real chain."""
    return [
        Atom(name.upper(), THREE.get(letter, "UNK"), chain_id, k + 1, tuple(xyz[k].tolist()))
        for k, letter in enumerate(chain.sequence)
        for name, xyz in chain.atoms.items()
        if not np.isnan(xyz[k, 0])
    ]


def edit(atoms, where=None, **changes):
    """The atoms, with these changes to the residues whose numbers are in ``where``."""
    return [replace(a, **changes) if where is None or a.number in where else a for a in atoms]


def moved(atoms, by):
    return [replace(a, xyz=(a.xyz[0] + by, *a.xyz[1:])) for a in atoms]


def pdb(*items, end="END\n"):
    """PDB text from lists of atoms and whole lines."""
    lines = []
    for item in items:
        for a in [item] if isinstance(item, str) else item:
            if isinstance(a, str):
                lines.append(a + "\n")
                continue
            labels = f"{a.residue:>3}{a.chain:>2}" if len(a.residue) < 4 else f"{a.residue}{a.chain:1}"
            lines.append(
                f"{'HETATM' if a.hetero else 'ATOM':6}{len(lines) % 100_000:5}  {a.name:3}{a.conformer:1}{labels}"
                f"{a.number:>4}{a.insertion:1}   {a.xyz[0]:8.3f}{a.xyz[1]:8.3f}{a.xyz[2]:8.3f}"
                f"  1.00{a.bfactor:6.2f}           {a.name[0]}  \n"
            )
    return "".join(lines) + end


def cif(*models, omit=()):
    """mmCIF text from one list of atoms for each model."""
    rows = [
        {
            "group_PDB": "HETATM" if a.hetero else "ATOM",
            "id": serial,
            "type_symbol": a.name[0],
            "label_atom_id": a.name,
            "label_alt_id": a.conformer or ".",
            "label_comp_id": a.residue,
            "label_asym_id": (a.chain or "A") + ("" if a.polymer else "L"),
            "label_entity_id": 1,
            "label_seq_id": a.number if a.polymer else ".",
            "pdbx_PDB_ins_code": a.insertion or "?",
            **{f"Cartn_{axis}": f"{value:.3f}" for axis, value in zip("xyz", a.xyz, strict=True)},
            "B_iso_or_equiv": f"{a.bfactor:.2f}",
            "auth_seq_id": a.number,
            "auth_asym_id": a.chain or "''",
            "pdbx_PDB_model_num": model,
        }
        for model, atoms in enumerate(models, 1)
        for serial, a in enumerate(atoms, 1)
    ]
    columns = [column for column in rows[0] if column not in omit]
    head = "data_test\n#\nloop_\n" + "".join(f"_atom_site.{column}\n" for column in columns)
    return head + "".join(" ".join(str(row[column]) for column in columns) + "\n" for row in rows) + "#\n"


def binary_cif(atoms):
    pdbx = pytest.importorskip("biotite.structure.io.pdbx")
    text = pdbx.CIFFile.read(io.StringIO(cif(atoms)))
    file, stream = pdbx.BinaryCIFFile(), io.BytesIO()
    pdbx.set_structure(file, pdbx.get_structure(text, model=1, use_author_fields=False))
    pdbx.compress(file).write(stream)
    return stream.getvalue()


def save(path, contents):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return path


def sequences(source, **options):
    return {chain.name: chain.sequence for chain in ak.read_chains(source, options=ak.ReadOptions(**options))}


def assert_same(first, second):
    assert first.names == second.names
    for field in ("offsets", "sequence", "numbers", "insertions"):
        np.testing.assert_array_equal(getattr(first, field), getattr(second, field))
    assert list(first.atoms) == list(second.atoms)
    for name in first.atoms:
        np.testing.assert_array_equal(first.atoms[name], second.atoms[name])


def mutations(data, count, seed):
    """Copies of a file that are cut off, or have bytes changed, dropped, repeated or inserted."""
    random = np.random.default_rng(seed)
    tokens = [
        b"\n",
        b" ",
        b"\0",
        b"'",
        b'"',
        b"-",
        b"nan",
        b"********",
        b"9" * 12,
        b"\xff",
        b"\nTER\n",
        b"?",
        b">",
    ]
    for _ in range(count):
        mutant = bytearray(data)
        for _ in range(random.choice([1, 1, 2, 8])):
            at, length = int(random.integers(len(mutant) + 1)), int(random.choice([1, 4, 81, 500]))
            token = tokens[random.integers(len(tokens))]
            match random.integers(6):
                case 0:
                    del mutant[at:]
                case 1:
                    del mutant[at : at + length]
                case 2:
                    mutant[at:at] = mutant[at : at + length]
                case 3:
                    mutant[at:at] = token
                case 4:
                    mutant[at : at + len(token)] = token
                case 5:
                    mutant[at : at + 1] = random.bytes(1)
        yield bytes(mutant)


class Heights(ak.Alphabet):
    """A quick alphabet of any shape, which counts the residues that it is given."""

    needs = ("ca",)

    def __init__(self, name="heights", size=5, parts=1, shift=0):
        self.name, self.size, self.parts, self.shift, self.seen = name, size, parts, shift, 0

    def encode(self, chains):
        self.seen += chains.residues
        if self.size is None:
            return chains.ca + self.shift
        letters = (np.abs(chains.ca[:, : self.parts] * 37).astype(int) + self.shift) % self.size
        return letters[:, 0] if self.parts == 1 else letters
