"""Gathers the fonts and word lists of the training data from their packages."""

import json
import shutil
import subprocess
import tarfile
import tempfile
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import wordfreq

from shelfread.errors import ShelfreadError
from shelfread.training.alphabet import ALPHABET
from shelfread.training.faces import faces_in, has_only_capitals
from shelfread.training.synthetic.fonts import Font

# Each package is held to the major version whose layout is read here.
FONTS = {
    f"@fontsource/{family}@5": kind
    for kind, families in tomllib.loads(Path(__file__).with_name("families.toml").read_text()).items()
    for family in families.split()
}
BRANDS = "name-suggestion-index@9"
LANGUAGES = {"en": 60_000} | dict.fromkeys(("cs", "de", "es", "fr", "it", "nb", "nl", "pl", "pt", "sv", "tr"), 30_000)


def gather(
    data: Path, fonts: Mapping[str, str] = FONTS, brands: str = BRANDS, languages: Mapping[str, int] = LANGUAGES
) -> str:
    """Writes fonts/ and words/ once both are whole, and says what they hold. `fonts` gives each npm package's kind."""
    for name in ("fonts", "words"):
        if (data / name).exists():
            raise ShelfreadError(f"{data / name} exists already: remove it, or choose another folder")
    data.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".shelfread-", dir=data) as scratch:
        draft = Path(scratch).absolute()
        index, *families = packed([brands, *fonts], draft)
        faces = write_fonts(zip(families, fonts.values(), strict=True), draft / "fonts")
        lists = {name: learnable(wordfreq.top_n_list(name, count)) for name, count in languages.items()}
        names = learnable(brands_in(files_in(index)))
        (draft / "words").mkdir()
        for name, lines in (lists | {"brands": names}).items():
            (draft / f"words/{name}.txt").write_text("".join(f"{line}\n" for line in lines), "utf-8")
        for name in ("fonts", "words"):
            (draft / name).rename(data / name)
    words = sum(map(len, lists.values()))
    return f"{faces} faces of {len(fonts)} families, {words} words of {len(lists)} languages and {len(names)} brands"


def packed(packages: Sequence[str], folder: Path) -> list[Path]:
    """The packages' archives, in order. npm knows the user's registry, proxy and cache, and checks the hashes."""
    npm = shutil.which("npm")
    if npm is None:
        raise ShelfreadError("the fonts and brands come from npm packages: install Node.js, which has npm")
    archives = []
    for start in range(0, len(packages), 100):  # a command on Windows has room for some 8,000 characters
        command = [npm, "pack", "--ignore-scripts", "--loglevel=error", *packages[start : start + 100]]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise ShelfreadError(f"npm could not fetch a package:\n{done.stderr.strip()}")
        archives += [folder / name for name in done.stdout.splitlines()]
    return archives


def files_in(archive: Path) -> dict[str, bytes]:
    with tarfile.open(archive) as tar:
        return {member.name.partition("/")[2]: file.read() for member in tar if (file := tar.extractfile(member))}


def write_fonts(families: Iterable[tuple[Path, str]], folder: Path) -> int:
    folder.mkdir()
    entries = []
    for archive, kind in families:
        for name, content in faces_in(files_in(archive)):
            (folder / name).write_bytes(content)
            caps_only = has_only_capitals(Font(folder / name, kind, False))
            entries.append({"file": name, "kind": kind, "caps_only": caps_only})
    (folder / "fonts.json").write_text(json.dumps(entries, indent=1))
    return len(entries)


def brands_in(index: Mapping[str, bytes]) -> list[str]:
    """The index also lists bus routes, flags and the like, which have no brand."""
    categories = json.loads(index["dist/json/nsi.min.json"])["nsi"].values()
    return sorted({brand for each in categories for item in each["items"] if (brand := item["tags"].get("brand"))})


def learnable(texts: Iterable[str]) -> list[str]:
    """Those that the recognizer can spell."""
    return list(filter(set(ALPHABET).issuperset, texts))
