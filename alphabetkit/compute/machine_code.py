"""The cache of kernels' machine code, and linking that code into this process.

A file's name holds a hash of all that went into it, so none can be stale, or meant for another processor. Files are
written whole and carry a checksum, so any number of processes can share a folder.
"""

import ctypes
import hashlib
import itertools
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from alphabetkit.atomic import replacing
from alphabetkit.models import digest

ENTRY = "entry"  # the one symbol that a variant exports
_HERE = Path(__file__).parent
_CHECKSUM_BYTES = 32
_METH_FASTCALL = 0x80
_HARMLESS = ("NUMBA_CACHE_DIR", "NUMBA_NUM_THREADS")  # settings that change no code
_libraries = itertools.count()
_in_use: list[object] = []  # what the entries point to


def key(name: str, definition: str) -> str:
    """What the names of a kernel's files start with."""
    return f"{name if name.isidentifier() else 'kernel'}_{digest(definition, _surroundings())}"


def read(key: str) -> Iterator[tuple[str, bytes]]:
    """The name and code of each intact variant."""
    for folder in _folders():
        with suppress(OSError):
            for name in sorted(name for name in os.listdir(folder) if name.startswith(key + ".")):  # noqa: PTH208
                stored = (folder / name).read_bytes()
                if hashlib.sha256(stored[_CHECKSUM_BYTES:]).digest() == stored[:_CHECKSUM_BYTES]:
                    yield name.removeprefix(key + "."), stored[_CHECKSUM_BYTES:]


def write(key: str, variant: str, code: bytes) -> None:
    """Keep a variant for later processes, if there is anywhere to."""
    if folder := writable_folder():
        with suppress(OSError), replacing(folder / f"{key}.{variant}") as stream:
            stream.write(hashlib.sha256(code).digest() + code)


def writable_folder() -> Path | None:
    """Where new code goes."""
    for folder in _folders():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                return folder
    return None


def link(code: bytes) -> Callable[..., Any] | None:
    """An object file's entry as a built-in function, or None if it needs a symbol that only numba has."""
    from llvmlite import binding

    library = binding.JITLibraryBuilder().add_object_img(code).add_current_process().export_symbol(ENTRY)
    try:
        linked = library.link(_linker(), str(next(_libraries)))
    except RuntimeError:
        return None
    linked.detach()  # never unloaded, since a thread may be inside it at exit
    definition = _MethodDefinition(b"kernel", linked[ENTRY], _METH_FASTCALL, None)
    _in_use.append(definition)
    return _new_function(ctypes.addressof(definition), _raise, None)


class _MethodDefinition(ctypes.Structure):
    """CPython's ``PyMethodDef``."""

    _fields_ = (
        ("name", ctypes.c_char_p),
        ("function", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


_new_function = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)(
    ("PyCFunction_NewEx", ctypes.pythonapi)
)


def _raise(exception: bytes) -> None:
    """Called by an entry with an exception in the form that numba compiles into the code."""
    kind, arguments, _ = pickle.loads(exception)
    raise kind(*arguments or ())


@cache
def _linker() -> Any:
    from llvmlite import binding

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    linker = binding.create_lljit_compiler(use_jit_link=True, suppress_errors=True)
    linker._owned = True  # as above
    return linker


def _folders() -> list[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, "alphabetkit")]
    own = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
    return [
        _HERE / "__pycache__" / "kernels",
        *([own / "alphabetkit" / "kernels"] if own.is_absolute() else []),
    ]


@cache
def _surroundings() -> str:
    """A hash of what decides a kernel's code, besides its own definition."""
    from llvmlite import binding

    processor = [binding.get_process_triple(), binding.get_host_cpu_name()]
    with suppress(RuntimeError):  # on some systems the name says it all
        processor.append(binding.get_host_cpu_features().flatten())
    settings = {k: v for k, v in os.environ.items() if k.startswith("NUMBA_") and k not in _HARMLESS}
    versions = sys.version, np.__version__, metadata.version("numba"), binding.llvm_version_info
    sources = [_HERE / "standalone.py", _HERE / "entry.py", *sorted(_HERE.glob("simd/*.py"))]
    return digest(
        processor, settings, versions, [hashlib.sha256(f.read_bytes()).hexdigest() for f in sources]
    )
