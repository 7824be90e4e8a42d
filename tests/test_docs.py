"""Runs the manual's examples, and follows its links."""

import re
import shlex
import shutil

import pytest
from making import ROOT, crop, film, pan, run, save

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These need a camera, a cluster, a port, a download or training data. Their own tests provide what they can.
NEEDS_MORE = re.compile(r"--camera|--ray|--model|--device| serve| train | eval |import ray")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def commands(page):
    lines = (line.removeprefix("uv run ") for block in blocks(page, "sh") for line in block.splitlines())
    return [shlex.split(line, True) for line in lines if line.startswith("shelfread ") and not NEEDS_MORE.search(line)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, shelf, shelf_file):
    folder = tmp_path_factory.mktemp("manual")
    shutil.copy(shelf_file, folder)
    save(shelf[:500, :900], folder / "photos/a.jpg")
    save(crop("Solana"), folder / "crops/a.png")
    film(pan(shelf[:, :800]), folder / "aisle.mp4")
    (folder / "products.csv").write_text("id,name,price\nA1,Solana Tomato Ketchup,2.49\n")
    for name in ("brands.txt", "list.txt", "assortment.txt"):
        (folder / name).write_text("Solana\nKetchup\n")
    return folder


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_commands(page, folder):
    for _, *arguments in commands(page):
        printed = run(*arguments, cwd=folder).stdout
        assert (folder / arguments[arguments.index("-o") + 1]).stat().st_size if "-o" in arguments else printed


@pytest.mark.parametrize(
    "code",
    [
        pytest.param(code, id=page.name)
        for page in PAGES
        for code in blocks(page, "python")
        if not NEEDS_MORE.search(code)
    ],
)
def test_programs(code, folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    exec(code, {})
    assert capsys.readouterr().out.strip()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
