"""The frame of a page, and the blocks of data in it.

All that came from a user is inside compressed blocks, so none of it can be taken for markup. The browser unpacks a
block only when it is shown, which is why a large page opens quickly.
"""

import base64
import hashlib
import json
import zlib
from collections.abc import Iterable
from importlib.resources import files
from string import Template
from typing import BinaryIO

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.errors import InputError

VIEWER_PACKAGE, VIEWER_FILE = "3dmol@2.5.5", "build/3Dmol-min.js"
VIEWER_URL = f"https://cdn.jsdelivr.net/npm/{VIEWER_PACKAGE}/{VIEWER_FILE}"
VIEWER_HASH = "sha384-OsczYbldvrHgslr9fFp/i4GiLSeuw9l+QIlv99ITw8soOwXcoGeflFMLg+CU/X1d"
MOST_BYTES = 500_000_000


def packed(value: object) -> bytes:
    return zlib.compress(json.dumps(value, separators=(",", ":"), allow_nan=False, default=str).encode())


def packed_traces(traces: Iterable[Array], origin: Array) -> bytes:
    """Cα to 0.1 Å, end to end, in under three bytes each. ``unpackTraces`` in blocks.js reads them.

    They are 16-bit steps from one to the next. Nearly all fit in the low bytes, which go first.
    """
    points = np.rint((np.concatenate([origin[None], *traces]) - origin) * 10).astype(np.int64)
    steps = (np.diff(points, axis=0) + 128).astype("<i2", order="C")
    packer = zlib.compressobj(strategy=zlib.Z_RLE)
    return packer.compress(steps.view(np.uint8).reshape(-1, 2).T.tobytes()) + packer.flush()


def moved(points: Array, motion: Array) -> Array:
    return points @ motion[:, :3].T + motion[:, 3]


def write_document(kind: str, blocks: Iterable[tuple[str, bytes]], stream: BinaryIO) -> None:
    """``kind`` names the page's own body and script in files/."""
    style = _text("page.css")
    script = "".join(_text(f"{name}.js") for name in ("blocks", "table", "structures", kind))
    policy = (
        f"default-src 'none'; script-src {_allowed(script)} {VIEWER_URL}; style-src {_allowed(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    head = Template(_text("head.html")).substitute(
        policy=policy, style=style, url=VIEWER_URL, hash=VIEWER_HASH
    )
    stream.write((head + _text(f"{kind}.html")).encode())
    size = 0
    for name, data in blocks:
        block = b'<script type="text/plain" id="%s">%s</script>\n' % (name.encode(), base64.b64encode(data))
        size += len(block)
        if size > MOST_BYTES:
            raise InputError(
                f"the page: expected at most {MOST_BYTES // 10**6} MB, which a browser can still open, got more; "
                "ask for fewer queries or hits, or write a table"
            )
        stream.write(block)
    stream.write(f"<script>{script}</script>\n</body>\n</html>\n".encode())


def _text(name: str) -> str:
    return (files(__package__) / "files" / name).read_text("utf-8")


def _allowed(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
