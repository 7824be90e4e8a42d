"""Gathering fonts and words, from packages that are built here and that npm takes from their folders."""

import json
import os
import shutil
from pathlib import Path

import matplotlib
import pytest
from fontTools.subset import Subsetter
from fontTools.ttLib import TTFont
from making import run

from shelfread import ShelfreadError
from shelfread.training.assets import gather
from shelfread.training.synthetic.fonts import Fonts
from shelfread.training.synthetic.phrases import Phrases

needs_npm = pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
ASCII = "".join(map(chr, range(32, 127)))


@pytest.fixture(autouse=True)
def offline_npm(tmp_path, monkeypatch):
    monkeypatch.setenv("npm_config_offline", "true")
    monkeypatch.setenv("npm_config_cache", str(tmp_path / "cache"))


def package(folder, licence="OFL-1.1", **fields):
    folder.mkdir()
    about = {"name": f"@made/{folder.name}", "version": "1.0.0", "license": licence}
    (folder / "package.json").write_text(json.dumps(about | fields))
    return folder


def add_face(folder, name, letters=ASCII, capitals=False):
    font = TTFont(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSansMono.ttf"))
    (subsetter := Subsetter()).populate(text=letters)
    subsetter.subset(font)
    for table in font["cmap"].tables if capitals else ():
        table.cmap = {code: table.cmap[ord(chr(code).upper())] for code in table.cmap}
    font.flavor = "woff"
    (folder / "files").mkdir(exist_ok=True)
    font.save(folder / f"files/{folder.name}-{name}.woff")
    return str(folder)


@pytest.fixture
def brands(tmp_path):
    tags = [{"brand": "Żabka"}, {"brand": "Aldi"}, {"brand": "Aldi"}, {"brand": "Пятёрочка"}, {"network": "Metro"}]
    (folder := package(tmp_path / "brands") / "dist/json").mkdir(parents=True)
    (folder / "nsi.min.json").write_text(json.dumps({"nsi": {"shops": {"items": [{"tags": each} for each in tags]}}}))
    return str(tmp_path / "brands")


@needs_npm
def test_the_scenes_can_use_what_is_gathered(tmp_path, brands):
    plain = package(tmp_path / "plain", scripts={"prepack": "exit 1"})
    for name in ("latin-400-normal", "latin-100-normal", "greek-400-normal"):
        add_face(plain, name)
    fonts = {
        add_face(plain, "latin-ext-400-normal", "řł"): "sans",
        add_face(package(tmp_path / "loud", "Apache-2.0"), "latin-700-italic", capitals=True): "display",
    }
    summary = gather(data := tmp_path / "data", fonts, brands, {"en": 50, "de": 20})
    assert summary == "2 faces of 2 families, 70 words of 2 languages and 2 brands"
    assert {path.name for path in data.iterdir()} == {"fonts", "words"}
    assert json.loads((data / "fonts/fonts.json").read_text()) == [
        {"file": "plain-400-normal.ttf", "kind": "sans", "caps_only": False},
        {"file": "loud-700-italic.ttf", "kind": "display", "caps_only": True},
    ]
    font, phrases = Fonts(data / "fonts").pick(plain=True), Phrases(data / "words")
    assert [char for char in "Ařłé" if font.glyph(char)] == ["A", "ř", "ł"]
    assert phrases.brands == ["Aldi", "Żabka"]
    assert {words[0] for words in phrases.languages} == {"the", "die"}


@needs_npm
@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda folder: add_face(package(folder, "UNLICENSED"), "latin-400-normal"), "@made/bad: its licence"),
        (lambda folder: add_face(package(folder), "symbols-400-normal"), "@made/bad: the package has no Latin face"),
        (str, "(?s)npm could not fetch a package.*bad"),
    ],
    ids=["closed", "symbols", "missing"],
)
def test_a_bad_package_is_named_and_nothing_is_left(tmp_path, brands, make, message):
    fonts = {add_face(package(tmp_path / "good"), "latin-400-normal"): "sans", make(tmp_path / "bad"): "sans"}
    with pytest.raises(ShelfreadError, match=message):
        gather(tmp_path / "data", fonts, brands, {"en": 5})
    assert not list((tmp_path / "data").iterdir())


def test_without_npm_the_command_says_what_to_install(tmp_path):
    done = run("train", "gather", "-o", tmp_path, code=1, env=os.environ | {"PATH": ""})
    assert "install Node.js" in done.stderr
    assert not list(tmp_path.iterdir())


def test_words_that_are_there_are_kept(tmp_path):
    (tmp_path / "words").mkdir()
    (tmp_path / "words/en.txt").write_text("mine")
    assert "words exists already" in run("train", "gather", "-o", tmp_path, code=1).stderr
    assert (tmp_path / "words/en.txt").read_text() == "mine"
