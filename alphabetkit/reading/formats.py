"""Telling a file's format from its first bytes, and its entry's name from its own."""

import re
import struct
from collections.abc import Callable

from alphabetkit.errors import import_extra
from alphabetkit.reading.atoms import BadFile, Block
from alphabetkit.reading.mmcif import parse_binary_cif, parse_mmcif, parse_mmjson
from alphabetkit.reading.pdb import parse_pdb
from alphabetkit.reading.text import decoded, stretches

HEAD_BYTES = 2**14
ARROW, FASTA, TAR, ZIP, FOLDCOMP = (
    "an Arrow file or a database",
    "FASTA",
    "a tar archive",
    "a zip archive",
    "Foldcomp",
)
_COMPRESSED = r"(\.(gz|bz2|xz|zst))?$"
_STRUCTURE_SUFFIX = re.compile(
    r"\.(pdb\d*|ent|pqr|cif|mmcif|pdbx|bcif|mmjson|fcz|mmtf)" + _COMPRESSED, re.IGNORECASE
)
_KNOWN_SUFFIXES = re.compile(
    r"(?=\.)(?<!^)(\.(pdb\d*|ent|pqr|cif|mmcif|pdbx|bcif|mmjson|json|fcz))*" + _COMPRESSED, re.I
)

# The first that matches the start of a file names its format.
_SIGNATURES = {
    name: re.compile(pattern, re.DOTALL)
    for name, pattern in {
        TAR: rb".{257}ustar[\0 ]",
        ZIP: rb"PK(\x03\x04|\x05\x06)",
        ARROW: rb"ARROW1",
        FOLDCOMP: rb"FCMP",
        "BinaryCIF": rb"[\x80-\x8f].{0,400}?\xaadataBlocks",
        "MMTF": rb"[\x80-\x8f\xde].*?mmtfVersion",
        "an HTML page, as a server sends for a failed download": rb"(?i)\s*+<(!doctype html|html|head|body)",
        "XML, which is PDBML or a server's error page": rb"\s*+<",
        "a Git LFS pointer, not the file itself": rb"version https://git-lfs",
        "mmJSON": rb'\s*+\{\s*"data_',
        "JSON": rb"\s*+[{\[]",
        FASTA: rb"(\s*+[;#][^\n]*\n)*+\s*+>",
        "mmCIF": rb"(?i)(\s*+#[^\n]*\n)*+\s*+(data_|loop_\s|_\w+\.\w)",
        "MOL2": rb"(\s*+#[^\n]*\n)*+\s*+@<TRIPOS>",
        "PDB": rb"([^\0]*?\n)??[ \t]*+(ATOM[ \d]{2}[ \w*]{4}|ATOM\s+\d|HETATM[\s\w*]|"
        rb"HEADER |TITLE {5}|COMPND {4}|CRYST1 |REMARK |MODEL +\d)",
        "GROMACS .gro": rb"[^\n]*\n *\d+\s*\n *\d+[A-Z]",
        "empty": rb"\s*+$",
    }.items()
}
_COLOUR = re.compile(rb"\x1b\[[\d;]*[A-Za-z]")


def format_of(head: bytes) -> str | None:
    """The name of the format that starts with these bytes."""
    head = _plain_text(head)
    found = next((name for name, signature in _SIGNATURES.items() if signature.match(head)), None)
    return found or (ARROW if b"alphabetkit.format_version" in head else None)  # one with a damaged start


def has_structure_suffix(file_name: str) -> bool:
    return bool(_STRUCTURE_SUFFIX.search(file_name))


def stem_of(file_name: str) -> str:
    """A file's name without its known suffixes. Others stay, as in SCOPe's ``d1o7d.1``."""
    return _KNOWN_SUFFIXES.sub("", file_name, count=1)


def file_stem(path: str) -> str:
    return stem_of(path.rpartition("/")[2])


def twin_key(path: str) -> str:
    """What one structure's files in several formats have in common: their folder and their stem."""
    folder, _, name = path.rpartition("/")
    return f"{folder}/{stem_of(name)}"


def parse(data: bytes, format_name: str | None, every_atom: bool = False) -> list[Block]:
    """A whole, decompressed file's blocks that have atoms."""
    if format_name == "empty":
        raise BadFile("the file is empty")
    if format_name is None or format_name not in PARSERS:
        found = f"it is {format_name}" if format_name else f"it starts with {data[:24]!r}"
        raise BadFile(f"not a format that can be read as a structure ({', '.join(PARSERS)}): {found}")
    is_binary = format_name in ("BinaryCIF", FOLDCOMP)
    if blocks := PARSERS[format_name](data if is_binary else _plain_text(data), every_atom):
        return blocks
    raise BadFile(
        "no table of atoms (_atom_site): is it cut off, or of structure factors or a small molecule?"
    )


def _plain_text(data: bytes) -> bytes:
    """With one kind of line end and of space, and no terminal's colours. A stray byte in a remark needs no decoding."""
    if data.startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")):
        data = decoded(data, "replace").encode()
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\xa0" in data:
        data = data.replace("\N{NO-BREAK SPACE}".encode(), b" ")
    return b"".join(_COLOUR.sub(b"", text) for text in stretches(data)) if b"\x1b" in data else data


def _parse_foldcomp(data: bytes, every_atom: bool = False) -> list[Block]:
    """Foldcomp makes a record of each unbroken piece of a chain, and here a file's are end to end."""
    decompress, texts, start = import_extra("foldcomp", "formats").decompress, [], 0
    while start < len(data):
        # The library reads past the end of a short record, so work out the length that the header promises.
        residues, first, anchors, angles, title = struct.unpack_from("<4xH2xh2xB3xI4xI", data, start)
        stop = start + 97 + 9 * residues + 40 * anchors + angles + title
        if stop > len(data) or not data.startswith(b"FCMP", start):
            raise BadFile(f"damaged or cut off: its header promises {stop} bytes, and it has {len(data)}")
        text = decompress(data[start:stop])[1].encode()
        if first < 0:  # the library takes it for unsigned
            text = re.sub(rb"(?m)^(ATOM.{18})(\d{5})", lambda m: b"%b%4d" % (m[1], int(m[2]) - 2**16), text)
        texts.append(text)
        start = stop + data.startswith(b"\0", stop)  # in a database a zero byte follows
    return parse_pdb(b"".join(texts), every_atom)


PARSERS: dict[str, Callable[[bytes, bool], list[Block]]] = {
    "PDB": parse_pdb,
    "mmCIF": parse_mmcif,
    "BinaryCIF": parse_binary_cif,
    "mmJSON": parse_mmjson,
    FOLDCOMP: _parse_foldcomp,
}
