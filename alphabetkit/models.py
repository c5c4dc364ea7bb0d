"""Fitted parameters as a value: arrays and JSON in one ``.npz`` file. Loading one runs no code from it."""

import hashlib
import io
import json
import os
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from alphabetkit.arrays import Array, frozen
from alphabetkit.atomic import replacing
from alphabetkit.errors import InputError

FORMAT_VERSION = 2  # a model with no evidence is written as format 1
MAX_MODEL_BYTES = 2**31
_HEADER, _EVIDENCE = "model.json", "evidence/"


def digest(*parts: object) -> str:
    """A short stable hash of values that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def packed(arrays: Mapping[str, Any]) -> bytes:
    """Arrays as one value of a model's evidence, which costs nothing to load until it is ``unpacked``."""
    stream = io.BytesIO()
    np.savez_compressed(stream, **arrays)
    return stream.getvalue()


def unpacked(evidence: bytes | None) -> dict[str, Array]:
    return dict(np.load(io.BytesIO(evidence))) if evidence else {}


@dataclass(frozen=True, eq=False)
class Model:
    """What a ``fit`` returns. ``model["name"]`` is one of its arrays.

    Attributes:
        arrays: The parameters.
        settings: JSON values that using the model depends on.
        kind: ``alphabet``, ``scorer``, ``ranker`` or ``calibration``. Filled in by ``train``, as are the next two.
        name: The component that it belongs to.
        record: The data, seed and options that made it. Not part of the fingerprint.
        evidence: What the fit saw, and how its components behaved, as ``train`` packs them. Not part of it either.
    """

    arrays: Mapping[str, Array] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    kind: str = ""
    name: str = ""
    record: Mapping[str, Any] = field(default_factory=dict)
    evidence: Mapping[str, bytes] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        arrays = {key: frozen(value).reshape(np.shape(value)) for key, value in self.arrays.items()}
        object.__setattr__(self, "arrays", arrays)

    def __getitem__(self, key: str) -> Array:
        if key not in self.arrays:
            raise InputError(f"the model of '{self.name}' has no array '{key}'; fit it again")
        return self.arrays[key]

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the arrays and the settings."""
        arrays = {
            key: (array.dtype.str, array.shape, hashlib.sha256(array.data).hexdigest())
            for key, array in self.arrays.items()
        }
        return digest(arrays, dict(self.settings))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write atomically. The same model always gives the same bytes."""
        header = {
            "format_version": FORMAT_VERSION if self.evidence else 1,
            "kind": self.kind,
            "name": self.name,
            "fingerprint": self.fingerprint,
            "settings": dict(self.settings),
            "record": dict(self.record),
        }
        with replacing(path) as stream, zipfile.ZipFile(stream, "w") as archive:
            archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(header, indent=1))
            for key, array in sorted(self.arrays.items()):
                entry = zipfile.ZipInfo(f"{key}.npy")
                entry.compress_type = zipfile.ZIP_DEFLATED
                with archive.open(entry, "w") as member:
                    np.save(member, array, allow_pickle=False)
            for key, value in sorted(self.evidence.items()):
                archive.writestr(zipfile.ZipInfo(_EVIDENCE + key), value)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Model":
        """Read what ``save`` wrote. A damaged file, or one of a newer format, is named as such."""
        if not Path(path).is_file():
            raise InputError(f"{path}: no such model file")
        try:
            with zipfile.ZipFile(path) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > MAX_MODEL_BYTES:
                    raise InputError(f"{path}: the model is past the limit of {MAX_MODEL_BYTES >> 30} GiB")
                header = json.loads(archive.read(_HEADER))
                if header["format_version"] > FORMAT_VERSION:
                    raise InputError(
                        f"{path}: the model has the newer format {header['format_version']}, and this "
                        f"alphabetkit reads up to {FORMAT_VERSION}; upgrade alphabetkit"
                    )
                arrays = {
                    name.removesuffix(".npy"): np.lib.format.read_array(
                        archive.open(name), allow_pickle=False
                    )
                    for name in archive.namelist()
                    if name != _HEADER and not name.startswith(_EVIDENCE)
                }
                evidence = {
                    name.removeprefix(_EVIDENCE): archive.read(name)
                    for name in archive.namelist()
                    if name.startswith(_EVIDENCE)
                }
            model = cls(
                arrays, header["settings"], header["kind"], header["name"], header["record"], evidence
            )
            if model.fingerprint != header["fingerprint"]:
                raise ValueError("its contents do not match its fingerprint")
        except InputError:
            raise
        except Exception as error:  # zipfile, zlib, json and numpy each raise their own kinds
            raise InputError(f"{path}: damaged, or not an alphabetkit model ({error})") from error
        return model
