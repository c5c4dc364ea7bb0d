"""Random PDB and mmCIF files. A whole one must give what gemmi gives, and a damaged one a result or a clear error.

``python tests/fuzzing.py pdb 600`` runs for so many seconds, in 1 GiB and with 10 seconds of CPU for each seed.
A third argument is the first seed.
"""

import itertools
import resource
import signal
import sys
import time
import warnings
from contextlib import suppress
from dataclasses import replace
from random import Random

import gemmi
import numpy as np

import alphabetkit as ak
from alphabetkit.reading import formats
from alphabetkit.reading.atoms import BadFile
from alphabetkit.reading.entries import entries_of, joined
from structure_files import SEQUENCE, Atom, cif, edit, helix, moved, mutations, pdb

HEADERS = {
    "pdb": "TITLE     A TEST\nCOMPND    MOL_ID: 1;\nCOMPND   2 MOLECULE: X;\nCOMPND   3 CHAIN: A, B\n"
    "SOURCE    MOL_ID: 1;\nSOURCE   2 ORGANISM_TAXID: 562\n",
    "cif": "_struct.title\n;A\ntest\n;\nloop_\n_entity.id\n_entity.pdbx_description\n1 'an X'\n2 water\n",
}


def _atoms(random):
    atoms = []
    for k, chain in enumerate(random.sample(["A", "B", "a", "1", "AB", "z9"], random.randint(1, 3))):
        length, first = random.randint(4, 40), random.choice([1, -20, 500, 980, 9900])
        own = helix("".join(random.choices(SEQUENCE, k=length)), chain, first, shift=25 * k)
        own = edit(own, {first + random.randrange(length)}, residue="MSE", hetero=True)
        inserted, doubled = (first + random.randrange(1, length) for _ in range(2))
        for atom in edit(own, {inserted}, insertion="A", number=inserted - 1):
            atom = replace(atom, bfactor=random.uniform(0, 100))
            atoms.append(replace(atom, conformer="A") if atom.number == doubled else atom)
            if atom.number == doubled:
                atoms += moved([replace(atom, conformer="B")], 0.4)
            if atom.name == "CB":
                atoms += moved([replace(atom, name="CG")], 1.5)
        for number, (name, residue) in enumerate([("O", "HOH"), ("CA", "CA"), ("C1'", "LIG")], first + 50):
            if random.random() < 0.5:
                atoms.append(
                    Atom(name, residue, chain, number, (25 * k, 12, number % 9), hetero=True, polymer=False)
                )
    shift = [random.choice([0, random.uniform(-900, 9000), random.uniform(-90, 90)]) for _ in range(3)]
    return [replace(atom, xyz=tuple(np.add(atom.xyz, shift))) for atom in atoms]


def _pdb_text(random, models):
    items = [[f"MODEL     {k:4}", atoms, "TER", "ENDMDL"] for k, atoms in enumerate(models, 1)]
    lines = pdb(*(itertools.chain(*items) if len(models) > 1 else models)).splitlines()
    width = random.choice([54, 66, 78, 80])
    return "".join(line[:width] + "\n" for line in lines)


def _cif_text(random, models):
    lines = cif(*models).splitlines()[3:-1]
    tags, rows = (
        [line for line in lines if line[0] == "_"],
        [line.split() for line in lines if line[0] != "_"],
    )
    order = [0, *random.sample(range(1, len(tags)), len(tags) - 1)]
    quoted, width, number = (
        random.choice([0, 0.05]),
        random.choice([0, 6]),
        random.choice([".3f", ".2f", ".5f", ".7g"]),
    )

    def value(text, tag):
        if "Cartn" in tag:
            return format(float(text), number)
        is_text = tag.endswith(("atom_id", "comp_id"))
        return f'"{text}"' if "'" in text or (is_text and random.random() < quoted) else text

    body = [" ".join(value(row[k], tags[k]).ljust(width) for k in order) for row in rows]
    return "\n".join(["loop_", *(tags[k] for k in order), *body, "#\n"])


def _read(data):
    """Not by ``read_chains``, which would turn a parser's own fault into a message."""
    found = formats.format_of(data)
    return joined([entries_of("x", "x", found, formats.parse(data, found), ak.ReadOptions(models="all"))])


def check(form, seed, mutants=20):
    random = Random(seed)
    atoms = _atoms(random)
    models = [moved(atoms, 0.1 * k) for k in range(random.choice([1, 1, 2]))]
    text = random.choice(["", HEADERS[form]]) + {"pdb": _pdb_text, "cif": _cif_text}[form](random, models)
    data = ("data_x\n" * (form == "cif") + text).replace("\n", random.choice(["\n", "\r\n"])).encode()

    structure = gemmi.read_structure_string(data, format=gemmi.CoorFormat.Detect)
    structure.remove_alternative_conformations()
    expected = [
        [residue for residue in chain if gemmi.find_tabulated_residue(residue.name).is_amino_acid()]
        for model in structure
        for chain in model
    ]
    for chain, residues in zip(_read(data), expected, strict=True):
        assert chain.sequence == gemmi.one_letter_code([r.name for r in residues]).upper().replace("X", "M")
        assert chain.numbers.tolist() == [r.seqid.num for r in residues]
        assert chain.insertions.tobytes().decode() == "".join(r.seqid.icode for r in residues).replace(
            " ", "\0"
        )
        for name, xyz in chain.atoms.items():
            found = [r.find_atom(name.upper(), "*") for r in residues]
            theirs = [atom.pos.tolist() if atom else [np.nan] * 3 for atom in found]
            np.testing.assert_array_equal(xyz, np.float32(theirs))

    for mutant in mutations(data, mutants, seed):
        with suppress(BadFile):
            chains = _read(mutant)
            assert np.isfinite(chains.ca).all() and chains.sequence.tobytes().isalpha()


if __name__ == "__main__":
    warnings.simplefilter("error")
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
    end, first, failed = time.monotonic() + float(sys.argv[2]), int([*sys.argv, 0][3]), 0
    for seed in itertools.takewhile(lambda _: time.monotonic() < end, itertools.count(first)):
        signal.setitimer(signal.ITIMER_PROF, 10)  # its signal ends the process
        try:
            check(sys.argv[1], seed)
        except Exception as error:
            failed += 1
            print(f"seed {seed}: {error!r:.300}", flush=True)
    print(f"{failed} of {seed + 1 - first} seeds failed, in {time.process_time():.0f} s of CPU")
    sys.exit(failed > 0)
