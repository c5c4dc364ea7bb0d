import numpy as np
import pytest

import alphabetkit as ak
from plugin_tools import forget_registrations  # noqa: F401


@pytest.fixture(scope="module")
def pair(builtin):
    """The two relatives whose lengths differ most."""
    data = builtin.training_set()
    return [data.chains[k] for k in data.pairs[np.ptp(data.chains.lengths[data.pairs], axis=1).argmax()]]


@pytest.mark.parametrize("method", ["3di+aa", "3di+3dn+aa", "bv"])
def test_the_channels_and_gaps_add_up_to_the_score_of_the_search(pair, method):
    alignment = ak.align(*pair, method=method)
    hit = ak.search(*pair, method=method, evalue=np.inf, columns=list(alignment.hit)).to_pylist()[0]
    assert alignment.hit == pytest.approx(hit, nan_ok=True)
    total = sum(scores.sum() for scores in alignment.scores.values()) - alignment.gap_cost
    assert total == pytest.approx(hit["score"], abs=0.005 * hit["alnlen"] if method == "bv" else 1e-3)


@pytest.mark.parametrize("method", ["default", "sensitive"])
def test_the_alignment_is_the_one_that_a_staged_search_reports(pair, method):
    hit = ak.search(*pair, method=method, evalue=np.inf, columns="cigar,bits").to_pylist()[0]
    alignment = ak.align(*pair, method=method)
    assert (alignment.hit["cigar"], alignment.hit["bits"]) == (hit["cigar"], pytest.approx(hit["bits"]))
    assert all(f"{name} score" in str(alignment) for name in alignment.scores)


def test_the_rows_are_the_chains_letters(pair):
    alignment = ak.align(*pair, method="3di+aa")
    alphabet, table = ak.get_alphabet("3di"), alignment.table
    for side, chain in zip(("query", "target"), pair, strict=True):
        letters = "".join(alphabet.symbols[k] for k in ak.encode_track(alphabet, ak.Chains.of([chain])))
        span = slice(alignment.hit[f"{side[0]}start"] - 1, alignment.hit[f"{side[0]}end"])
        shown = [line.split()[-1] for line in str(alignment).splitlines() if line.startswith(f"3di {side}")]
        assert "".join(shown).replace("-", "") == letters[span]
        assert "".join(table[f"{side}_aa"].drop_null().to_pylist()) == chain.sequence[span]
        assert table[f"{side}_position"].drop_null().to_pylist() == list(range(span.start + 1, span.stop + 1))


def test_large_alphabets_show_numbers_and_each_part_has_its_rows(pair):
    ak.alphabet(300, name="wide", parts=2, matrix=[3 * np.eye(300) - 1] * 2)(
        lambda chain: np.column_stack([np.arange(len(chain)) % 300, np.full(len(chain), 299)])
    )
    lines = [" ".join(line.split()) for line in str(ak.align(pair[0], pair[0], method="wide")).splitlines()]
    assert "wide.1 query " + " ".join(map(str, range(15))) in lines
    assert "wide.2 target" + " 299" * 15 in lines


def test_of_several_chains_the_best_pair_is_taken(chains):
    alignment = ak.align(chains.take([0, 1, 2]), chains.take([5, 1, 6]), method="3di")
    assert alignment.query.name == alignment.target.name == chains.names[1]


def test_letters_without_coordinates_align_but_cannot_be_superposed(tmp_path):
    first, second = ak.Chain("a", "MKVLAAGWWCH", {}), ak.Chain("b", "KVLAGWWC", {})
    method = {"gap_open": 4, "gap_extend": 1, "channel": [{"scorer": "aa"}]}
    alignment = ak.align(first, second, method=method)
    assert alignment.motion is None and "2 KVLAAGWWC 10" in str(alignment)
    with pytest.raises(ak.InputError, match="needs coordinates"):
        ak.align(first, second, method=method, superposed=tmp_path / "x.pdb")
    with pytest.raises(ak.InputError, match="nothing aligns"):
        ak.align(ak.Chain("w", "WW", {}), ak.Chain("d", "DD", {}), method=method)


@pytest.mark.parametrize("width", [60, 80, 131])
def test_the_compact_form_fits_the_width_and_has_the_whole_alignment(pair, width):
    alignment = ak.align(*pair, method="3di+aa")
    blocks = alignment.compact(width).split("\n\n")[1:-1]
    assert max(len(line) for block in blocks for line in block.splitlines()) <= width
    hit = ak.search(*pair, method="3di+aa", evalue=np.inf, columns="qaln,taln").to_pylist()[0]
    for line, column in enumerate(("qaln", "taln")):
        assert "".join(block.splitlines()[line][8:].strip(" 0123456789") for block in blocks) == hit[column]


def test_refining_gives_the_alignment_of_a_refined_search(pair):
    hit = ak.search(*pair, method="3di+aa", refine=True, evalue=np.inf, columns="cigar").to_pylist()[0]
    plain, refined = (ak.align(*pair, method="3di+aa", refine=refine).hit for refine in (False, True))
    assert refined["cigar"] == hit["cigar"] and refined["qtmscore"] > plain["qtmscore"]


def test_the_output_must_be_named_as_a_page(pair, tmp_path):
    with pytest.raises(ak.InputError, match=r"ends in \.html"):
        ak.align(*pair, output=tmp_path / "pair.tsv")
