import base64
import re
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import alphabetkit as ak
from alphabetkit.reports import figures
from dataset_folders import renamed

MARKUP = '<script>alert("x")</script><img src=x>'
AWKWARD = r"_$\frac$ a long name for one method, " + MARKUP
OF_ALPHABETS, OF_GAINS = (
    {"cooccurrence", "substitution_matrix", "letter_usage"},
    {"paired_gains", "channel_gains"},
)


class Residues(ak.Alphabet):
    """Letters that cycle along the batch."""

    needs = ("sequence",)

    def __init__(self, name, size, parts=1, picture=None):
        self.name, self.size, self.parts, self.drawing = name, size, parts, picture

    def encode(self, chains):
        letters = (
            chains.sequence.astype(int)[:, None] * 37 + chains.numbers[:, None] + np.arange(self.parts)
        ) % self.size
        return letters if self.parts > 1 else letters[:, 0]

    def picture(self):
        return self.drawing() if self.drawing else None


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text.append(data)


@pytest.fixture(scope="module")
def result(builtin):
    """A benchmark in which a query, a method and the dataset have awkward names."""
    names, query = list(builtin.chains.names), builtin.queries("test")[0]
    names[query] = MARKUP
    data = replace(builtin, name=MARKUP, database=ak.Database(renamed(builtin.chains, names)))
    return ak.benchmark(data, {"aa": "aa", AWKWARD: "3di"}, queries=builtin.queries("test")[::3])


def assert_nothing_clipped(figure):
    FigureCanvasAgg(figure)
    figure.draw_without_rendering()
    drawn = figure.get_tightbbox()
    assert (drawn.min > -0.01).all() and (drawn.max < figure.get_size_inches() + 0.01).all()


def test_the_page_stands_alone_and_shows_markup_as_text(tmp_path, result):
    drawn, broken = Residues("drawn", None, picture=Figure), Residues("broken", None, picture=lambda: 1 / 0)
    alphabets = ["aa", "3di", drawn, broken]
    ak.write_report(
        result, tmp_path / "r.html", title=MARKUP, verdicts=[f"So: {MARKUP}"], alphabets=alphabets
    )
    page = Page(tmp_path / "r.html")
    assert "script" not in {tag for tag, _ in page.tags}
    addresses = [attrs[key] for _, attrs in page.tags for key in ("src", "href") if key in attrs]
    assert all(address.startswith("data:") for address in addresses)
    assert not re.search(r"url\(|@import", "".join(page.text))
    assert page.text.count(MARKUP) == 3 and f"So: {MARKUP}" in page.text and AWKWARD in page.text
    images = {attrs["alt"]: attrs["src"].partition(",")[2] for tag, attrs in page.tags if tag == "img"}
    assert len(images) == 14 and {"the letters of drawn", "aa beside 3di", "lddt by class"} <= set(images)
    assert base64.b64decode(images.pop("the letters of drawn")).startswith(b"\x89PNG")
    assert all(b"<svg " in base64.b64decode(image) for image in images.values())
    assert ak.get_scorer("3di").fingerprint in page.text and f"numpy {np.__version__}" in "".join(page.text)
    assert "No picture of the letters of broken: ZeroDivisionError: division by zero" in page.text


@pytest.mark.parametrize("name", sorted(set(figures.__all__) - OF_ALPHABETS - OF_GAINS))
def test_each_figure_names_every_method_and_clips_nothing(result, name):
    figure = getattr(figures, name)(result)
    assert_nothing_clipped(figure)
    labels = figure.legends[0].texts if figure.legends else figure.axes[0].get_yticklabels()
    assert [label.get_text()[:3] for label in labels[:2]] == ["aa", r"_\$"]


def test_the_bars_are_the_means(result):
    bars = figures.sensitivity_bars(result, corrected=True).axes[2].patches
    assert [bar.get_width() for bar in bars] == result.summary["fold_corrected"].to_pylist()


def test_the_gains_are_drawn_by_query_by_fold_and_by_channel(builtin):
    result = ak.benchmark(builtin, ["aa", "3di+aa"], queries=builtin.queries("test")[::3])
    gains = result.sensitivity("3di+aa") - result.sensitivity("aa")
    [axes] = (paired := figures.paired_gains(result, "3di+aa", "aa")).axes
    assert np.array_equal(axes.collections[0].get_offsets()[:, 1], gains)
    means = sorted(gains[result.folds == fold].mean() for fold in set(result.folds))
    assert [bar.get_height() for bar in axes.containers[0]] == pytest.approx(means)
    bars = figures.channel_gains(result)
    drawn = bars.axes[1].patches[0].get_width(), *bars.axes[1].lines[0].get_xdata()
    assert list(drawn) == result.summary["superfamily"].to_pylist()
    assert [text.get_text() for text in bars.legends[0].texts] == ["with 3di"]
    for figure in (paired, bars):
        assert_nothing_clipped(figure)


def test_an_alphabet_beside_itself_is_certain(builtin):
    given = figures.cooccurrence("3di", "3di", builtin).axes[1].images[0].get_array()
    assert (given.max(axis=0) == 1).all() and given.sum() == 20


@pytest.mark.parametrize(("size", "parts"), [(1, 1), (1000, 1), (32, 2)])
def test_alphabets_of_any_shape_can_be_drawn(builtin, size, parts):
    alphabet = Residues("any", size, parts)
    matrix = figures.substitution_matrix(ak.MatrixScorer(alphabet, np.zeros((parts, size, size), np.int8)))
    assert sum(len(axes.images) for axes in matrix.axes) == parts
    assert_nothing_clipped(matrix)
    assert_nothing_clipped(figures.letter_usage(alphabet, builtin))
    assert_nothing_clipped(figures.cooccurrence(alphabet, "aa", builtin, parts=(parts - 1, 0)))
