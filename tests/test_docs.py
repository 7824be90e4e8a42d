"""Runs the manual's examples, and follows its links."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import zipfile

import pytest
from making import ROOT, crop, film, pan, run, save, served

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# A test's stand-ins for a camera, a bucket, a cluster, a GPU and hours of training.
STAND_INS = {
    r"--camera \S+": "--camera aisle.mp4",
    "s3://shop/": "",
    "ray-head:6379": "local",
    "size=8": "size=1",
    "--device cuda": "--device auto",
    r"(train adapt [^#]*)": r"\1 --minutes 0.03",
    r"(train networks [^#]*)": r"\1 --minutes 0.03 --memory 0.2",
}
# `gather` fetches hundreds of packages: test_assets.py gives it a few. `serve` has its own test here.
NOT_AS_WRITTEN = re.compile(r" gather | serve ")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def runnable(example):
    for written, stand_in in STAND_INS.items():
        example = re.sub(written, stand_in, example)
    return example


def commands(page):
    lines = (line.removeprefix("uv run ") for block in blocks(page, "sh") for line in block.splitlines())
    own = (line for line in lines if line.startswith("shelfread ") and not NOT_AS_WRITTEN.search(line))
    return [shlex.split(runnable(line), True) for line in own]


def first_words(source, target, count):
    with zipfile.ZipFile(source) as whole, zipfile.ZipFile(target, "w") as part:
        rows = whole.read(f"{source.stem}/labels.jsonl").splitlines()[:count]
        part.writestr(f"{source.stem}/labels.jsonl", b"\n".join(rows))
        for name in (f"{source.stem}/{json.loads(row)['image']}" for row in rows):
            part.writestr(name, whole.read(name))


@pytest.fixture(scope="module")
def folder(tmp_path_factory, shelf, shelf_file, material):
    folder = tmp_path_factory.mktemp("manual")
    shutil.copy(shelf_file, folder)
    save(shelf[:500, :900], folder / "photos/a.jpg")
    save(shelf[400:], folder / "photos/b.jpg")
    shutil.copytree(material, folder / "DATA")
    shutil.copytree(ROOT / "weights", folder / "weights")
    correction = {"quad": [[0, 0], [40, 0], [40, 20], [0, 20]], "text": "", "ignore": True}
    (folder / "labels.jsonl").write_text(json.dumps({"image": "shelf.jpg", "words": [correction]}))
    save(crop("Solana"), folder / "crops/a.png")
    film(pan(shelf[:, :800]), folder / "aisle.mp4")
    (folder / "products.csv").write_text("id,name,price\nA1,Solana Tomato Ketchup,2.49\n")
    for name in ("brands.txt", "list.txt", "assortment.txt"):
        (folder / name).write_text("Solana\nKetchup\n")
    return folder


@pytest.fixture(scope="module")
def labelled_sets(folder, data, two_shelves):
    shutil.copytree(two_shelves, folder / "SHELVES")
    (folder / "WORDS").mkdir()
    for name, count in (("svt-test", 8), ("ic03-test", 8), ("ic03-train", 60)):
        first_words(data / f"words/{name}.zip", folder / f"WORDS/{name}.zip", count)


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_commands(page, folder, request):
    for _, *arguments in commands(page):
        if re.search("SHELVES|WORDS", " ".join(arguments)):
            request.getfixturevalue("labelled_sets")
        if arguments[0] == "train":
            pytest.importorskip("torch")
        printed = run(*arguments, cwd=folder).stdout
        assert (folder / arguments[arguments.index("-o") + 1]).stat().st_size if "-o" in arguments else printed


def test_the_server_example(folder):
    ((start, request),) = (block.splitlines() for block in blocks(ROOT / "docs/server.md", "sh"))
    with served(*shlex.split(start, True)[4:]) as (_, client):
        command = shlex.split(request.replace("8000", str(client.base_url.port)), True)
        answer = subprocess.run([*command, "--noproxy", "*"], cwd=folder, check=True, capture_output=True).stdout
    assert b"2.49" in answer


@pytest.mark.parametrize(
    "code", [pytest.param(code, id=page.name) for page in PAGES for code in blocks(page, "python")]
)
def test_programs(code, folder):
    done = subprocess.run([sys.executable, "-c", runnable(code)], cwd=folder, capture_output=True, timeout=600)
    assert done.returncode == 0, done.stderr
    assert list(folder.glob("results/*.parquet")) if "write_parquet" in code else done.stdout.strip()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
