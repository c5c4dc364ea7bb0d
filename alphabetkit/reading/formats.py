"""Telling a file's format from its first bytes, and its entry's name from its own."""

import re
import struct
from collections.abc import Callable, Iterator

from alphabetkit.errors import import_extra
from alphabetkit.reading.atoms import BadFile, ParsedModel
from alphabetkit.reading.mmcif import parse_binary_cif, parse_mmcif, parse_mmjson
from alphabetkit.reading.pdb import parse_pdb
from alphabetkit.reading.text import decoded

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
    r"\.(pdb\d*|ent|cif|mmcif|pdbx|bcif|mmjson|fcz|mmtf)" + _COMPRESSED, re.IGNORECASE
)
_KNOWN_SUFFIXES = re.compile(
    r"(?<!^)(\.(pdb\d*|ent|cif|mmcif|pdbx|bcif|mmjson|json|fcz))*" + _COMPRESSED, re.I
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
        "an HTML page, as a server sends for a failed download": rb"(?i)\s*<(!doctype html|html|head|body)",
        "XML, which is PDBML or a server's error page": rb"\s*<",
        "a Git LFS pointer, not the file itself": rb"version https://git-lfs",
        "mmJSON": rb'\s*\{\s*"data_',
        "JSON": rb"\s*[{\[]",
        FASTA: rb"(\s*[;#][^\n]*\n)*\s*>",
        "mmCIF": rb"(?i)(\s*#[^\n]*\n)*\s*(data_|loop_\s|_\w+\.\w)",
        "MOL2": rb"(\s*#[^\n]*\n)*\s*@<TRIPOS>",
        "PDB": rb"([^\0]*?[\r\n])?(ATOM[ \d]{2}[ \w*]{4}|HETATM[ \w*]|HEADER |CRYST1 |REMARK |MODEL +\d)",
        "GROMACS .gro": rb"[^\n]*\n *\d+\s*\n *\d+[A-Z]",
        "empty": rb"\s*$",
    }.items()
}
Parser = Callable[[bytes, Callable[[int], bool]], Iterator[ParsedModel]]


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


def twin_key(path: str) -> str:
    """What one structure's files in several formats have in common: their folder and their stem."""
    folder, _, name = path.rpartition("/")
    return f"{folder}/{stem_of(name)}"


def parse(data: bytes, format_name: str | None, wanted: Callable[[int], bool]) -> Iterator[ParsedModel]:
    """The wanted models of a whole, decompressed file."""
    if format_name == "empty":
        raise BadFile("the file is empty")
    if format_name is None or format_name not in PARSERS:
        found = f"it is {format_name}" if format_name else f"it starts with {data[:24]!r}"
        raise BadFile(f"not a format that can be read as a structure ({', '.join(PARSERS)}): {found}")
    return PARSERS[format_name](data if format_name in ("BinaryCIF", FOLDCOMP) else _plain_text(data), wanted)


def _plain_text(data: bytes) -> bytes:
    """Only a byte-order mark calls for decoding: a stray byte in a remark or a title harms nothing."""
    if data.startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")):
        data = decoded(data, "replace").encode()
    return data if b"\n" in data else data.replace(b"\r", b"\n")


def _parse_foldcomp(data: bytes, wanted: Callable[[int], bool]) -> Iterator[ParsedModel]:
    # The library reads past the end of a short file, so work out the length that the header promises.
    residues, anchors, side_chain_angles, title = struct.unpack_from("<4xH6xB3xI4xI", data)
    length = 97 + 9 * residues + 40 * anchors + side_chain_angles + title
    if not length <= len(data) <= length + 1:  # in a database a zero byte follows
        raise BadFile(f"damaged or cut off: its header promises {length} bytes, and it has {len(data)}")
    _, text = import_extra("foldcomp", "formats").decompress(data)
    return parse_pdb(text.encode(), wanted)


PARSERS: dict[str, Parser] = {
    "PDB": parse_pdb,
    "mmCIF": parse_mmcif,
    "BinaryCIF": parse_binary_cif,
    "mmJSON": parse_mmjson,
    FOLDCOMP: _parse_foldcomp,
}
