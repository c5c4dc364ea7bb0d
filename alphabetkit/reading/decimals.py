"""Numbers from arrays of text. Those of 8 bytes are worked out from their digits, with no object for each."""

import re
from contextlib import suppress

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.reading.atoms import MAX_COORDINATE, indexes_of
from alphabetkit.reading.lookup import Lookup

_PLACES, _COLUMN_PLACES = (
    10.0 ** np.arange(7, -1, -1),
    np.array([1e6, 1e5, 1e4, 1e3, 0, 100, 10, 1], np.float32),
)


def number_in(text: bytes) -> float:
    """NaN for what is no number, or none that a coordinate could be."""
    try:
        number = float(text.partition(b"(")[0])  # 1.234(5) carries its uncertainty
    except ValueError:
        return np.nan
    return number if abs(number) < MAX_COORDINATE else np.nan


def numbers_in(texts: Array) -> Array:
    """The same for many, as float32."""
    if texts.dtype != "S8":
        return _one_by_one(texts)
    digits, shapes = _digits_and_shapes(texts)
    whole, units = digits.astype(float) @ _PLACES, _units_of(shapes)
    size = np.abs(units)
    whole -= 9 * size * np.floor(whole / (10 * size))  # the point took a place
    return _completed((whole / units).astype(np.float32), texts)


def numbers_in_columns(texts: Array) -> Array:
    """The same, and quicker for PDB's ``%8.3f``."""
    digits, shapes = _digits_and_shapes(texts)
    values = digits.astype(np.float32).dot(_COLUMN_PLACES)  # exact: integers below 2**24
    values /= _column_units_of(shapes)
    return _completed(values, texts)


def _digits_and_shapes(texts: Array) -> tuple[Array, Array]:
    """``(texts, 8)`` digits, 0 for any other byte; and the texts with their digits set to 0."""
    codes = np.ascontiguousarray(texts).view(np.uint8)
    digits = codes - np.uint8(48)
    digits *= (digits < 10).view(np.uint8)
    return digits.reshape(-1, 8), (codes - digits).view("S8")


def _unit(shape: bytes) -> float:
    """The place value of the point, with the number's sign."""
    found = re.fullmatch(rb"( *-?0{1,6})\.0*", shape)
    return (-1 if b"-" in shape else 1) * 10.0 ** (7 - len(found[1])) if found else np.nan


_units_of = Lookup(_unit, float)
_column_units_of = Lookup(lambda shape: _unit(shape) if shape[4:] == b".000" else np.nan, np.float32)


def _completed(values: Array, texts: Array) -> Array:
    if len(unusual := indexes_of(np.isnan(values))):
        values[unusual] = _one_by_one(texts[unusual])
    return values


def _one_by_one(texts: Array) -> Array:
    with suppress(ValueError, FloatingPointError), np.errstate(over="raise"):
        return np.fromiter(map(float, texts.tolist()), float, len(texts)).astype(np.float32)
    return np.array(list(map(number_in, texts.astype("S32").tolist())), np.float32)
