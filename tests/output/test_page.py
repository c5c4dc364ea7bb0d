"""The page in a real browser. Every request is answered or refused here, so nothing leaves the machine."""

import io
import pickle
import shutil
import subprocess
import tarfile
from dataclasses import replace

import numpy as np
import pytest

import alphabetkit as ak
from alphabetkit.output import page
from alphabetkit.output.page import document, hits
from alphabetkit.searching.running import run_job
from alphabetkit.workflows.request import Request

MARKUP = "</script><img src=x><b>é&amp;"
METHOD = "3di+aa"
# Stands in for the viewer, to give back the Cα that it was asked to draw.
RECORDER = """viewerLoaded = Promise.resolve({
  clear() { window.models = []; }, zoomTo: () => ({ zoom() {} }), render() {}, addSphere() {},
  addModel: () => ({
    setStyle() {},
    addAtoms: (all) => models.push(all.filter((a) => a.atom === "CA").map((a) => [a.x, a.y, a.z])),
  }),
}), null"""


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not (path := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("no Chromium is on PATH")
    with api.sync_playwright() as playwright:
        flags = ["--host-resolver-rules=MAP * ~NOTFOUND", "--enable-unsafe-swiftshader"]
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture(scope="module")
def viewer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("npm")
    command = ["npm", "pack", "--prefer-offline", "--fetch-retries=0", document.VIEWER_PACKAGE]
    if not shutil.which("npm") or subprocess.run(command, cwd=folder, capture_output=True).returncode:
        pytest.skip("npm cannot fetch the viewer")
    with tarfile.open(next(folder.glob("*.tgz"))) as package:
        return package.extractfile(f"package/{document.VIEWER_FILE}").read()


@pytest.fixture
def visit(browser):
    """Opens a file, with this as the viewer or else with no network. No script may fail or fetch anything else."""
    tab, faults = browser.new_page(viewport={"width": 1100, "height": 700}), []
    tab.on("pageerror", faults.append)
    tab.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))

    def opened(path, viewer=None):
        def answer(route):
            if route.request.url != document.VIEWER_URL or "referer" in route.request.headers:
                faults.append(route.request)
            if viewer is None:
                return route.abort()
            return route.fulfill(body=viewer, headers={"Access-Control-Allow-Origin": "*"})

        tab.route(lambda url: not url.startswith("file:"), answer)
        tab.goto(path.as_uri())
        return tab

    yield opened
    tab.close()
    assert not faults


@pytest.fixture(scope="module")
def found(builtin, tmp_path_factory):
    """A page of two queries, and its hits."""
    chains = builtin.chains
    queries = ak.Chains.of([replace(chains[0], name=MARKUP, description=MARKUP), chains[100]])
    targets = ak.Chains.of([replace(chains[0], name=MARKUP, description=MARKUP), *chains[1:150]])
    path, options = tmp_path_factory.mktemp("page") / "hits.html", {"method": METHOD, "evalue": np.inf}
    ak.search(queries, targets, output=path, **options)
    table = ak.search(queries, targets, columns="query,target,evalue,qtmscore,qaln,taln,u,t", **options)
    return path, table, queries, targets


def names_in(tab):
    tab.wait_for_selector("#hits td")
    return tab.locator("#hits td:first-child").all_text_contents()


def drawn(tab):
    tab.wait_for_selector("#notice", state="hidden")
    return [np.array(model) for model in tab.evaluate("models")]


def test_all_but_the_3d_view_works_without_a_network(visit, found):
    path, table, queries, _ = found
    tab, rows = visit(path), [row for row in table.to_pylist() if row["query"] == queries.names[1]]
    tab.get_by_text("needs WebGL, and a network").wait_for()
    assert tab.text_content("#name") == MARKUP and MARKUP in tab.text_content("#about")
    assert names_in(tab)[0] == MARKUP and tab.text_content("#target") == f"{MARKUP} {MARKUP}"
    assert tab.locator("img, b").count() == 0

    tab.click("#queries tbody tr:nth-child(2)")
    tab.wait_for_selector(f"#name:text-is('{queries.names[1]}')")
    assert names_in(tab) == [row["target"] for row in rows[:100]]
    tab.click("#hits tbody tr:nth-child(2)")
    tab.keyboard.press("ArrowDown")
    for side, column in (("odd", "qaln"), ("even", "taln")):
        assert (
            "".join(tab.locator(f"#alignment div:nth-of-type({side}) span").all_text_contents())
            == rows[2][column]
        )
    tab.click("#map .bar >> nth=0")
    assert tab.text_content("#target") == rows[0]["target"]

    tab.click("#hits th >> text=Query TM")
    tab.fill("[data-least=qtmscore]", "0.3")
    passing = sorted((row for row in rows if row["qtmscore"] >= 0.3), key=lambda row: -row["qtmscore"])
    assert 1 < len(passing) < 100 and names_in(tab) == [row["target"] for row in passing]
    tab.fill("#hits input[type=search]", passing[1]["target"].upper())
    assert names_in(tab) == [passing[1]["target"]] and tab.locator("#map .bar").count() == 1


def test_the_target_is_drawn_where_u_and_t_put_it(visit, found):
    path, table, queries, targets = found
    tab = visit(path)
    tab.get_by_text("needs WebGL").wait_for()
    tab.evaluate(RECORDER)
    tab.click("#hits tbody tr")
    tab.check("#whole")
    for row in (1, 70):  # among the best, and past them
        tab.click(f"#hits tbody tr >> nth={row}")
        hit, (query, target) = table.to_pylist()[row], drawn(tab)
        moved = targets[hit["target"]].ca @ np.reshape(hit["u"], (3, 3)).T + hit["t"]
        assert query == pytest.approx(queries[0].ca - queries[0].ca[0], abs=0.051)
        assert target == pytest.approx(moved - queries[0].ca[0], abs=0.051)


def test_the_pinned_viewer_draws_and_no_other_runs(visit, viewer, chains, tmp_path):
    from matplotlib.image import imread

    ak.align(chains[0], chains[1], method=METHOD, output=tmp_path / "pair.html")
    tab = visit(tmp_path / "pair.html", viewer)
    tab.wait_for_selector("#viewer canvas")
    tab.wait_for_selector("#notice", state="hidden")
    red, _, blue = imread(io.BytesIO(tab.locator("#viewer").screenshot()))[..., :3].T
    assert (blue - red > 0.2).mean() > 0.005 and (red - blue > 0.2).mean() > 0.005
    assert "3di score" in tab.text_content("#text")
    visit(tmp_path / "pair.html", viewer + b"\n").get_by_text("needs WebGL").wait_for()


def test_a_large_page_keeps_coordinates_for_the_best_hits_and_a_huge_one_is_refused(
    visit, found, monkeypatch, tmp_path
):
    with Request([found[2]], [found[3]], METHOD, evalue=np.inf).opened() as job:
        pieces = pickle.loads(pickle.dumps(list(run_job(job, page.as_piece))))
    monkeypatch.setattr(hits, "MORE_IN_3D", len(pieces[0][0].rest))
    with (tmp_path / "large.html").open("wb") as stream:
        page.write_page(pieces, stream)
    tab = visit(tmp_path / "large.html")
    tab.click(f"#hits tbody tr >> nth={hits.ALWAYS_IN_3D}")
    assert "only for the best 50" in tab.text_content("#notice") and tab.text_content("#alignment")
    monkeypatch.setattr(document, "MOST_BYTES", 1000)
    with pytest.raises(ak.InputError, match="fewer queries or hits"):
        page.write_page(pieces, io.BytesIO())


def test_labels_are_on_the_bars_and_a_query_without_hits_is_listed(visit, chains, tmp_path):
    ak.annotate(
        chains[:2], replace(chains[1], description=MARKUP), method=METHOD, output=tmp_path / "domains.html"
    )
    tab = visit(tmp_path / "domains.html")
    assert tab.text_content("#map .bar") == MARKUP
    tab.click("#queries tbody tr")
    tab.wait_for_selector("#about:has-text('0 hits')")
    assert tab.locator("#map .bar").count() == 0 and tab.is_hidden("#hit")


def test_a_complex_is_drawn_with_its_chains(visit, chains, tmp_path):
    parts = [replace(chains[k], name=f"pair_{name}", file="pair") for k, name in enumerate("HL")]
    ak.search(parts, parts, complexes=True, output=tmp_path / "complexes.html")
    tab = visit(tmp_path / "complexes.html")
    assert names_in(tab) == ["pair"] and tab.locator("#map .chains span").all_text_contents() == ["H", "L"]


def test_letters_without_coordinates_get_a_page_without_a_3d_view(visit, tmp_path):
    method = {"gap_open": 4, "gap_extend": 1, "channel": [{"scorer": "aa"}]}
    first, second = ak.Chain("a", "MKVLAAGWWCH", {}), ak.Chain("b", "KVLAGWWC", {})
    ak.search(first, second, method=method, output=tmp_path / "letters.html")
    tab = visit(tmp_path / "letters.html")
    assert "2 KVLAAGWWC 10" in tab.text_content("#alignment:not(:empty)") and tab.is_hidden("#scene")


def test_a_family_shows_its_members_and_superposes_the_ticked_ones(visit, chains, tmp_path):
    members = ak.Chains.of([replace(chains[0], name=MARKUP), chains[1]])
    rows = [chain.sequence.rjust(members.lengths.max() + 2, "-") for chain in members]
    motions = np.array([np.eye(3, 4), np.eye(3, 4)[[1, 2, 0]] + np.eye(1, 4, 3) * 900])
    with (tmp_path / "family.html").open("wb") as stream:
        page.write_family(members, rows, motions, stream)
    tab = visit(tmp_path / "family.html")
    tab.get_by_text("needs WebGL").wait_for()
    assert tab.locator("#members label").all_text_contents() == members.names
    tab.evaluate(RECORDER)
    tab.uncheck("#members input >> nth=0")
    (model,) = drawn(tab)
    assert model == pytest.approx(chains[1].ca[:, [1, 2, 0]] + 900 - chains[0].ca[0], abs=0.051)
    tab.evaluate("byId('family').scrollLeft = 1e6")
    size = tab.locator("#letters").bounding_box()
    tab.click("#letters", position={"x": size["width"] - 5, "y": size["height"] - 5})
    last = f"{chains[1].sequence[-1]}{len(chains[1])} of {chains.names[1]}"
    assert tab.text_content("#place") == f"Column {len(rows[0])}: {last}"


def test_tables_alignments_and_pages_show_in_a_notebook(visit, found, chains, tmp_path):
    path, table, *_ = found
    alignment = ak.align(replace(chains[0], name=MARKUP), chains[1], method=METHOD)
    shown = [table.select(["query", "target", "evalue"]), table[:0], alignment, path]
    cells = [*(page.show(each)._repr_html_() for each in shown), alignment._repr_html_()]
    (tmp_path / "notebook.html").write_text("<meta charset=utf-8>" + "".join(cells), "utf-8")
    tab = visit(tmp_path / "notebook.html")
    titles = [frame.text_content("#name:not(:empty)") for frame in tab.main_frame.child_frames]
    assert titles == [MARKUP, "No hits", MARKUP, MARKUP]
    assert tab.text_content("pre") == alignment.compact(100)
    with pytest.raises(ak.InputError, match="expected a page"):
        page.show(tmp_path / "hits.tsv")
