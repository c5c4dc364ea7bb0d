import io
import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import alphabetkit as ak
from alphabetkit import models

# Written by Model.save with the values in the first test. Never write it again: every release must open it.
STORED = Path(__file__).parent / "data" / "model_format_1.npz"


def rewritten(tmp_path, changes):
    with zipfile.ZipFile(STORED) as source, zipfile.ZipFile(tmp_path / "changed.npz", "w") as target:
        for name in source.namelist():
            target.writestr(name, changes.get(name, source.read(name)))
    return tmp_path / "changed.npz"


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def test_a_model_in_the_first_format_opens_with_the_same_fingerprint():
    model = ak.Model.load(STORED)
    assert (model.kind, model.name, model.settings, model.record) == (
        "alphabet",
        "tiny",
        {"radius": 15},
        {"seed": 7},
    )
    assert model["matrix"].tolist() == [[[2, -1], [-1, 3]]] and model["matrix"].dtype == np.int8
    assert model["scale"].shape == () and model["scale"] == 0.5
    assert model.fingerprint == "d07ade39516ad3ff"


def test_saving_is_repeatable_and_keeps_any_layout(tmp_path):
    values = np.arange(12.0).reshape(3, 4)
    for name, array in {"a.npz": values.T, "b.npz": values.T.copy()}.items():
        ak.Model({"x": array, "none": np.empty((0, 2))}, {"sizes": (1, 2)}).save(tmp_path / name)
    assert (tmp_path / "a.npz").read_bytes() == (tmp_path / "b.npz").read_bytes()
    loaded = ak.Model.load(tmp_path / "a.npz")
    assert np.array_equal(loaded["x"], values.T) and not loaded["x"].flags.writeable


def test_the_fingerprint_follows_arrays_and_settings_but_not_the_record():
    model = ak.Model.load(STORED)
    assert replace(model, record={}).fingerprint == model.fingerprint
    assert replace(model, settings={"radius": 14}).fingerprint != model.fingerprint
    assert replace(model, arrays={**model.arrays, "scale": np.float32(1)}).fingerprint != model.fingerprint


def test_a_newer_format_is_named_as_such(tmp_path):
    path = rewritten(tmp_path, {"model.json": json.dumps({"format_version": models.FORMAT_VERSION + 1})})
    with pytest.raises(ak.InputError, match=r"newer format.*upgrade"):
        ak.Model.load(path)


@pytest.mark.parametrize(
    ("array", "cause"), [(np.float32(2), "do not match its fingerprint"), (np.array([{}]), "allow_pickle")]
)
def test_a_changed_or_pickled_array_is_refused(tmp_path, array, cause):
    with pytest.raises(ak.InputError, match=f"damaged.*{cause}"):
        ak.Model.load(rewritten(tmp_path, {"scale.npy": npy(array)}))


def test_a_damaged_file_gives_a_clear_error_or_the_same_parameters(tmp_path):
    whole, random, path = STORED.read_bytes(), np.random.default_rng(0), tmp_path / "model.npz"
    expected, refused = ak.Model.load(STORED).fingerprint, 0
    for trial in range(1000):
        data = bytearray(whole)
        data[random.integers(len(data))] = random.integers(256)
        path.write_bytes(data[: random.integers(len(data))] if trial % 4 == 0 else data)
        try:
            assert ak.Model.load(path).fingerprint == expected
        except ak.InputError as error:
            assert str(path) in str(error)
            refused += 1
    assert refused > 500


def test_the_size_limit_and_missing_parts_are_named(tmp_path, monkeypatch):
    with pytest.raises(ak.InputError, match="no such model file"):
        ak.Model.load(tmp_path / "absent.npz")
    with pytest.raises(ak.InputError, match="'tiny' has no array 'centres'"):
        ak.Model.load(STORED)["centres"]
    monkeypatch.setattr(models, "MAX_MODEL_BYTES", 100)
    with pytest.raises(ak.InputError, match="past the limit"):
        ak.Model.load(STORED)
