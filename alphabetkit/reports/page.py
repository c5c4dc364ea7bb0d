"""The report: one HTML file that holds its own pictures, runs no script and asks for nothing."""

import base64
import io
import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations, islice
from pathlib import Path

import jinja2
import matplotlib
import numpy as np
from matplotlib.figure import Figure

from alphabetkit.atomic import replacing
from alphabetkit.benchmarking import text
from alphabetkit.benchmarking.results import Benchmark
from alphabetkit.components.catalog import get_alphabet
from alphabetkit.components.interfaces import Alphabet, MatrixScorer
from alphabetkit.errors import AlphabetkitError
from alphabetkit.progress import progress
from alphabetkit.reports import figures, provenance
from alphabetkit.reports.gains import additions

_DPI = 130
_MOST_COOCCURRENCES = _MOST_COMPARISONS = 6
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Section:
    """``drawings`` are by their captions. One that gives None is left out, and so is a section with none."""

    title: str
    explanation: str
    drawings: dict[str, Callable[[], Figure | None]] = field(default_factory=dict)
    form: str = "svg"


@dataclass(frozen=True)
class Picture:
    """An image as a data address, with its width in CSS pixels, or else why there is none."""

    caption: str
    address: str = ""
    width: int = 0
    failure: str = ""


def write_report(
    result: Benchmark,
    path: str | os.PathLike[str],
    *,
    title: str = "Benchmark",
    verdicts: Sequence[str] = (),
    alphabets: Sequence[str | Alphabet] | None = None,
) -> None:
    """Write a benchmark's tables and figures as one HTML file. The figures are SVG, so a browser can save them.

    Args:
        verdicts: Sentences to show first.
        alphabets: Whose matrices, co-occurrence and letters to show. By default those of the methods.
    """
    own = [alphabet for method in result.methods.values() for alphabet in method.alphabets]
    given = own if alphabets is None else map(get_alphabet, alphabets)
    shown = list({alphabet.fingerprint: alphabet for alphabet in given}.values())
    sections = [*_result_sections(result), *_alphabet_sections(result, shown)]
    drawn = []
    with progress("Drawing the report", len(sections)) as advance:
        for section in sections:
            made = (_picture(caption, draw, section.form) for caption, draw in section.drawings.items())
            if pictures := list(filter(None, made)):
                drawn.append((section, pictures))
            advance(1)
    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
    page = templates.get_template("page.html").render(
        title=title,
        verdicts=verdicts,
        result=result,
        tables=text.tables(result),
        sections=drawn,
        settings=_settings(result),
        queries=_queries(result),
        making=provenance.making(result),
        fingerprints=provenance.fingerprints(result),
    )
    with replacing(path) as stream:
        stream.write(page.encode(errors="replace"))


def _result_sections(result: Benchmark) -> list[Section]:
    def drawings(*functions: Callable[[Benchmark], Figure]) -> dict[str, Callable[[], Figure | None]]:
        return {f.__name__.replace("_", " "): partial(f, result) for f in functions}

    added, (first, *others) = additions(result), result.scores
    # Of the two methods that one extends, the one that its name starts with is the one that was meant.
    compared = [(name, base) for name, base, _ in added if name.startswith(base)]
    compared = compared or [(name, first) for name in others]
    has_keys = len(result.errors_per_query) > 0
    has_pairs = result.methods and result.dataset.has_alignments and result.dataset.database.has_coordinates
    return [
        Section(
            "Sensitivity",
            "The share of a query's relatives that rank above its first hit from another fold. Each level leaves "
            "out the one below it. The lines on the bars are 95% intervals from resampling whole folds.",
            drawings(figures.sensitivity_bars, figures.sensitivity_curves),
        ),
        Section(
            "Gains",
            "Each dot is one query's gain over a baseline, and each bar the mean of its fold. The line is the mean of "
            "all queries, and the band its 95% interval. A gain that one fold carries may not carry over.",
            {
                f"the gains of {name} over {base}": partial(figures.paired_gains, result, name, base)
                for name, base in compared[:_MOST_COMPARISONS]
            },
        ),
        Section(
            "What a channel adds",
            "Each bar is a method's mean sensitivity, and each mark that of a method with one channel more.",
            drawings(figures.channel_gains) if added else {},
        ),
        Section(
            "One threshold for all queries",
            "Whether scores compare across queries. A hit from another fold is false, and each level includes "
            "the one below it.",
            drawings(figures.precision_recall, figures.errors_per_query) if has_keys else {},
        ),
        Section(
            "By kind of protein",
            "Boxes hold the middle half and whiskers the middle 90%; the line is the median and the dot the mean. "
            "lDDT is that of each method's alignment of pairs with a TM-score of 0.6 or more.",
            drawings(figures.sensitivity_by_class)
            | (drawings(figures.lddt_by_class, figures.lddt_by_length_ratio) if has_pairs else {}),
        ),
    ]


def _alphabet_sections(result: Benchmark, alphabets: list[Alphabet]) -> list[Section]:
    fingerprints = {alphabet.fingerprint for alphabet in alphabets}
    scorers = {
        channel.scorer.fingerprint: channel.scorer
        for method in result.methods.values()
        for channel in method.channels
        if isinstance(channel.scorer, MatrixScorer) and channel.scorer.alphabet.fingerprint in fingerprints
    }
    matrices = sorted(scorers.values(), key=lambda scorer: scorer.alphabet.parts)
    pairs = islice(combinations((a for a in alphabets if a.size), 2), _MOST_COOCCURRENCES)
    return [
        Section(
            "Letter usage",
            "How often each letter occurs in the dataset. The number in effect is that of equally common letters "
            "which would carry as much information.",
            {
                f"the usage of {a.name}": partial(figures.letter_usage, a, result.dataset)
                for a in alphabets
                if a.size
            },
        ),
        Section(
            "Substitution matrices",
            "The score of each pair of letters, before the method's weight.",
            {f"the matrix of {s.name}": partial(figures.substitution_matrix, s) for s in matrices},
        ),
        Section(
            "Co-occurrence",
            "Which letters of two alphabets fall on the same residue. The less they share, the more one can add "
            f"to the other. At most {_MOST_COOCCURRENCES} pairs are shown.",
            {
                f"{a.name} beside {b.name}": partial(figures.cooccurrence, a, b, result.dataset)
                for a, b in pairs
            },
        ),
        Section(
            "The letters",
            "What the letters stand for, as each alphabet draws them.",
            {f"the letters of {alphabet.name}": alphabet.picture for alphabet in alphabets},
            "png",  # these have thousands of shapes
        ),
    ]


def _picture(caption: str, draw: Callable[[], Figure | None], form: str) -> Picture | None:
    try:
        figure = draw()
        if figure is None:
            return None
        image, stamp = io.BytesIO(), "Date" if form == "svg" else "Software"
        # With a fixed salt and no stamp, the same figure gives the same bytes.
        with matplotlib.rc_context({"svg.hashsalt": "alphabetkit"}):
            figure.savefig(image, format=form, dpi=_DPI, facecolor="white", metadata={stamp: None})
    except Exception as error:
        # A plugin's drawing, or absent reference alignments, must not cost the whole report.
        cause = str(error) if isinstance(error, AlphabetkitError) else f"{type(error).__name__}: {error}"
        _log.warning("the report has no picture of %s: %s", caption, cause)
        return Picture(caption, failure=cause)
    address = f"data:image/{'svg+xml' if form == 'svg' else form};base64,{base64.b64encode(image.getvalue()).decode()}"
    return Picture(caption, address, round(96 * figure.get_figwidth()))


def _settings(result: Benchmark) -> text.Cells:
    return [["method", "channels", "combiner", "gap open", "gap extend", "ranker"]] + [
        [
            name,
            ", ".join(f"{channel.weight:.3g} × {channel.scorer.name}" for channel in method.channels),
            method.combiner.name,
            f"{method.gap_open:g}",
            f"{method.gap_extend:g}",
            method.ranker.name,
        ]
        for name, method in result.methods.items()
    ]


def _queries(result: Benchmark) -> text.Cells:
    """Each query's superfamily sensitivity, the hardest first."""
    values = np.column_stack([result.sensitivity(name) for name in result.scores])
    names, labels = result.dataset.chains.names, result.dataset.labels
    return [["query", "label", *result.scores]] + [
        [names[result.queries[row]], labels[result.queries[row]], *(f"{value:.2f}" for value in values[row])]
        for row in np.argsort(values.mean(axis=1), kind="stable")
    ]
