"""Every example in docs/ runs, and the references leave nothing out.

A page's ```python and ```sh blocks run in order, in one process and an empty folder. A Python or TOML block whose
first line is a comment with a file's name is also saved under that name. ```console blocks are not run.
"""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import alphabetkit as ak
from alphabetkit.authoring.checks import CHECKS
from alphabetkit.cli.app import build_app
from alphabetkit.engine.measures import MEASURES

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = sorted(DOCS.rglob("*.md"))
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"# ([\w+.-]+\.(?:py|toml))\n")
RUNNER = "import pathlib as _pathlib, subprocess as _subprocess\n"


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
    return "\n".join(steps)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands():
    return typer.main.get_command(build_app()).commands


@pytest.mark.parametrize("page", [page for page in PAGES if program_of(page)], ids=lambda page: page.stem)
def test_the_examples_run(page, tmp_path):
    for sign, library in {"ak.dataset(": "tmtools", "import biotite": "biotite"}.items():
        if sign in program_of(page):
            pytest.importorskip(library)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        [sys.executable, "-c", RUNNER + program_of(page)],
        cwd=tmp_path,
        env=os.environ | {"PATH": path, "MPLBACKEND": "agg"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stdout[-1000:] + done.stderr[-3000:]


@pytest.mark.parametrize("name", [name for name in ak.__all__ if ">>>" in (getattr(ak, name).__doc__ or "")])
def test_the_examples_in_docstrings_give_what_they_show(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for example in doctest.DocTestFinder().find(getattr(ak, name), extraglobs={"ak": ak}):
        runner.run(example)
    assert runner.tries and not runner.failures


@pytest.mark.parametrize("page", [ROOT / "README.md", *PAGES], ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", BLOCK.sub("", page.read_text("utf-8"))):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors_of(target), link


def test_the_command_reference_has_exactly_the_commands_and_options():
    sections = dict(
        re.findall(r"^## (\S+)\n(.*?)(?=^## |\Z)", text_of("commands.md"), re.MULTILINE | re.DOTALL)
    )
    assert list(sections) == list(commands())
    for name, command in commands().items():
        options = {flag for option in command.params for flag in option.opts if flag.startswith("-")}
        rows = " ".join(re.findall(r"^\| (`-.*?) \|", sections[name], re.MULTILINE))
        assert set(re.findall(r"`(-[\w-]+)", rows)) == options, name


def test_examples_that_are_not_run_use_real_options():
    known = {
        name: {flag for option in command.params for flag in option.opts + option.secondary_opts}
        for name, command in commands().items()
    }
    for page in [ROOT / "README.md", *PAGES]:
        for name, rest in re.findall(
            r"^\$ alphabetkit ([\w-]+)([^|>#&\n]*)", page.read_text("utf-8"), re.MULTILINE
        ):
            assert set(re.findall(r" (--?[a-z][\w-]*)", rest)) <= known[name], f"{page.name}: {name}{rest}"


def test_every_measure_and_check_is_described():
    assert set(MEASURES) - set(re.findall(r"`(\w+)`", text_of("rankers.md"))) == set()
    pages = " ".join(text_of(f"{name}.md") for name in ("plugins", "scorers", "combiners", "rankers"))
    assert [
        check for checks in CHECKS.values() for check in checks if f"`{check.__name__}`" not in pages
    ] == []
