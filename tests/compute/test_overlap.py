import numba
import numpy as np
import pytest

import plain_geometry as plain
from alphabetkit import compute
from alphabetkit.compute import simd
from alphabetkit.compute.simd import byte_distances


@pytest.mark.parametrize(
    ("n", "m", "width"), [(1, 1, 1), (3, 5, 9), (5, 16, 64), (18, 37, 1000), (2, 17, 4096)]
)
def test_agrees_with_the_exact_similarity(n, m, width):
    random = np.random.default_rng(0)
    vectors = random.random((n + m, width)) ** 4 * random.choice([1, 0.1, 0.02], (n + m, 1)) + 0.01
    packed = compute.pack_vectors(vectors, 1.01)
    np.testing.assert_allclose(
        compute.jaccard(packed[:n], packed[n:]), plain.jaccard(vectors[:n], vectors[n:]), atol=0.01
    )


def test_empty_vectors_and_empty_lists():
    packed = compute.pack_vectors([[0, 0], [1, 0]], 1)
    assert compute.jaccard(packed, packed).tolist() == [[1, 0], [0, 1]]
    assert compute.jaccard(packed, packed[:0]).shape == (2, 0) and compute.jaccard(
        packed[:0], packed
    ).shape == (0, 2)


@pytest.mark.parametrize("instruction", [None, ("llvm.x86.sse2.psad.bw", 16), ("llvm.x86.avx2.psad.bw", 32)])
def test_every_form_of_the_instruction(monkeypatch, instruction):
    native = byte_distances._x86_instruction()
    if instruction and (not native or native[1] < instruction[1]):
        pytest.skip("this processor lacks the instruction")
    monkeypatch.setattr(byte_distances, "_x86_instruction", lambda: instruction)
    add = numba.extending.intrinsic(byte_distances.add_distances.__wrapped__)
    data = np.random.default_rng(0).integers(256, size=(3, 8, 8), dtype=np.uint8)
    expected = 7 + np.abs(data[0].astype(int) - data[1]).sum(axis=1)
    words = data.ravel().view(np.uint64)
    numba.njit(lambda w: simd.store(w, 16, add(simd.splat(w, 7), simd.load(w, 0), simd.load(w, 8))))(words)
    assert np.array_equal(words[16:], expected)
