import alphabetkit as ak


def test_it_refits_reproducibly_and_beats_amino_acids(builtin, tmp_path):
    small = builtin.subset(builtin.indexes("train"))
    settings = {"parts": 2, "letters": 8, "steps": 60, "sharpen": False}
    model = ak.train("3dx", small, output=tmp_path / "small.npz", **settings)
    assert model["matrix"].shape == (2, 8, 8)
    assert model.fingerprint == ak.train("3dx", small, **settings).fingerprint
    methods = {
        name: {"gap_open": 10, "gap_extend": 1, "channel": [{"scorer": scorer}]}
        for name, scorer in (("small", str(tmp_path / "small.npz")), ("aa", "aa"))
    }
    assert ak.benchmark(small, methods, "train").difference("small", "aa").mean > 0.1
