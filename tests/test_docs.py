"""Every example in the README and in docs/ runs, and every link leads somewhere.

A page's ```python and ```sh blocks run in order, in one process and an empty folder. A Python or TOML block whose
first line is a comment with a file's name is also saved under that name. ```console blocks are not run.

A ```text block straight after an example is its output. With REFRESH_DOCS=1 these tests write that anew.
"""

import doctest
import os
import re
import subprocess
import sys
from itertools import zip_longest
from pathlib import Path

import pytest
import typer

import alphabetkit as ak
from alphabetkit.authoring.checks import CHECKS
from alphabetkit.cli.app import build_app
from alphabetkit.engine.measures import MEASURES

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
GENERATED = ("commands.md", "api.md")
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"# ([\w+.-]+\.(?:py|toml))\n")
RUNNER = "import pathlib as _pathlib, subprocess as _subprocess\n"
END_OF_OUTPUT = "\f\n"


def text_of(page):
    return (DOCS / page).read_text("utf-8")


def program_of(page):
    """The page's examples as one Python program."""
    text, steps = text_of(page), []
    for block in BLOCK.finditer(text):
        language, code = block.groups()
        if named := FILE_NAME.match(code):
            steps.append(f"_pathlib.Path({named[1]!r}).write_text({code!r}, 'utf-8')")
        if language == "python":
            # Blank lines in front make tracebacks give the page's line numbers.
            placed = "\n" * text.count("\n", 0, block.start(2)) + code
            steps.append(f"exec(compile({placed!r}, {str(page)!r}, 'exec'))")
        elif language == "sh":
            steps.append(f"_subprocess.run(['sh', '-ec', {code!r}], check=True)")
        if language in ("python", "sh"):
            steps.append(f"print(end={END_OF_OUTPUT!r})")
    return "\n".join(steps)


def with_outputs(text, printed):
    outputs, pieces, done = iter(printed.split(END_OF_OUTPUT)), [], 0
    for block in (block for block in BLOCK.finditer(text) if block[1] in ("python", "sh")):
        output, shown = next(outputs), BLOCK.match(text, block.end() + 2)
        if output and shown and shown[1] == "text":
            pieces += [text[done : shown.start(2)], in_columns(output) if "\t" in output else output]
            done = shown.end(2)
    return "".join(pieces) + text[done:]


def in_columns(output):
    rows = [line.split("\t") for line in output.splitlines()]
    widths = [max(map(len, column)) for column in zip_longest(*rows, fillvalue="")]
    return "".join("  ".join(map(str.ljust, row, widths, strict=False)).rstrip() + "\n" for row in rows)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands():
    return typer.main.get_command(build_app()).commands


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page.name not in GENERATED and program_of(page)],
    ids=lambda page: page.stem,
)
def test_the_examples_run(page, tmp_path):
    for sign, library in {"ak.dataset(": "tmtools", "import biotite": "biotite"}.items():
        if sign in program_of(page):
            pytest.importorskip(library)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        [sys.executable, "-u", "-c", RUNNER + program_of(page)],
        cwd=tmp_path,
        env=os.environ | {"PATH": path, "MPLBACKEND": "agg"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stdout[-1000:] + done.stderr[-3000:]
    if os.environ.get("REFRESH_DOCS"):
        page.write_text(with_outputs(text_of(page), done.stdout), "utf-8")


@pytest.mark.parametrize("name", [name for name in ak.__all__ if ">>>" in (getattr(ak, name).__doc__ or "")])
def test_the_examples_in_docstrings_give_what_they_show(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for example in doctest.DocTestFinder().find(getattr(ak, name), extraglobs={"ak": ak}):
        runner.run(example)
    assert runner.tries and not runner.failures


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", BLOCK.sub("", page.read_text("utf-8"))):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors_of(target), link


def test_examples_that_are_not_run_use_real_options():
    known = {
        name: {flag for option in command.params for flag in option.opts + option.secondary_opts}
        for name, command in commands().items()
    }
    for page in PAGES:
        for name, rest in re.findall(
            r"^\$ alphabetkit ([\w-]+)([^|>#&\n]*)", page.read_text("utf-8"), re.MULTILINE
        ):
            assert set(re.findall(r" (--?[a-z][\w-]*)", rest)) <= known[name], f"{page.name}: {name}{rest}"


def test_every_measure_and_check_is_described():
    names = {*MEASURES, *(check.__name__ for checks in CHECKS.values() for check in checks)}
    assert names - set(re.findall(r"`(\w+)`", text_of("plugins.md"))) == set()
