"""shelfread and its rivals in one run, on the same photos and cores; and what each prior and stage costs."""

import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
from common import arguments, best_times, timed

from shelfread import Catalog, Lexicon, Price, Reader, Reading, Word
from shelfread.evaluate.shelves import LabelledPhoto, labelled_photos, price_scores, word_scores
from shelfread.geometry import from_quads
from shelfread.recognize.alphabet import identity, plain
from shelfread.stages import Stages

RIVAL = Path(__file__).with_name("rival.py")
AMOUNT = re.compile(r"(?<![\d.,])(\d{1,4}[.,]\d\d|\d{1,3},\d{3})(?![\d.,%])")


@contextmanager
def rival(name: str, python: str) -> Iterator[Callable[[Path], tuple[float, Reading]]]:
    """Starts the rival, and gives a function from a photo to its seconds and its reading."""

    def ask(path: Path) -> tuple[float, Reading]:
        assert process.stdout
        print(path, file=process.stdin, flush=True)
        answer = json.loads(process.stdout.readline() or sys.exit(f"{name} stopped at {path}"))
        time.sleep(0.3)  # its threads spin for a while after their work, which would slow whoever is next
        words = tuple(Word(**word) for word in answer["words"])
        prices = tuple(
            Price(
                Decimal(found[1].replace(",", "" if found[1][-4] == "," else ".")),
                None,
                1,
                word.quad,
                word.confidence,
                word.quad,
            )
            for word in words
            if (found := AMOUNT.search(word.text))
        )
        return answer["seconds"], Reading(str(path), 0, 0, name, words=words, prices=prices)

    with subprocess.Popen([python, RIVAL, name], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield ask


def report(name: str, seconds: float, base: float, photos: Sequence[LabelledPhoto], found: Sequence[Reading]) -> None:
    print(f"{name:12} {seconds:.3f} s a photo, {base / seconds:.2f}x;", word_scores(photos, found), flush=True)


def once(name: str, python: str, base: float, photos: Sequence[LabelledPhoto]) -> None:
    """For the further rivals, which do not take turns."""
    with rival(name, python) as ask:
        times, readings = zip(*(ask(photo.path) for photo in photos), strict=True)
    report(name, sum(times) / len(times), base, photos, readings)
    print(f"prices, {name}:", price_scores(photos, readings), flush=True)


def without_shelf(reader, path):
    with mock.patch.object(Stages, "prices"), mock.patch("shelfread.stages.surveyed", lambda reading, *_: reading):
        return reader.read(path)


def invented_words(count):
    rng = np.random.default_rng(0)
    letters = rng.choice(list("eeeaaiioottnnssrrlldcumphgbfywkv"), (count, 12)).tolist()
    return ["".join(word[:length]) for word, length in zip(letters, rng.integers(5, 13, count).tolist(), strict=True)]


def spoiled(photos, before, after):
    """Of the words, and of the prices, that are right before: how many are not after."""
    right = lost = prices_lost = 0
    for photo, *readings in zip(photos, before, after, strict=True):
        old, new = (
            set(photo.matches(from_quads([w.quad for w in r.words]), [plain(w.text) for w in r.words]).tolist()) - {-1}
            for r in readings
        )
        right, lost = right + len(old), lost + len(old - new)
        for point, amount in photo.prices:
            near = (
                {identity(w.text) for w in r.words if cv2.pointPolygonTest(np.float32(w.quad), point, True) > -5}
                for r in readings
            )
            was, is_still = (identity(str(amount)) in texts for texts in near)
            prices_lost += was and not is_still
    return f"{lost} of {right} words ({100 * lost / right:.2f}%), and {prices_lost} prices"


def main():
    options = arguments(
        __doc__,
        rapidocr={"default": ".venv-rapidocr/bin/python", "help": "a Python that has RapidOCR"},
        tesseract={"action": "store_const", "const": sys.executable, "help": "also run the tesseract on the PATH"},
        onnxocr={"help": "a Python that has OnnxOCR, to run that too"},
    )
    photos, fast, off = labelled_photos(options.data / "shelves"), Reader(options.model), Reader(options.model, "off")
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "words.txt").write_text("\n".join(invented_words(100_000)))
        seconds, lexicon = timed(lambda: Lexicon.load(Path(scratch, "words.txt")))
        print(f"100,000 words load in {seconds:.2f} s")
    seconds, catalog = timed(lambda: Catalog.load(options.data / "catalogs/instacart_products.csv"))
    print(f"{len(catalog)} products load in {seconds + timed(lambda: catalog.lexicon)[0]:.2f} s")

    ours = {
        "default": fast.read,
        "--prior off": off.read,
        "words only": lambda path: without_shelf(fast, path),
        "--lexicon": lambda path: fast.read(path, lexicon=lexicon),
        "--catalog": lambda path: fast.read(path, catalog=catalog),
    }
    with rival("RapidOCR", options.rapidocr) as ask:
        ways = {"RapidOCR": ask} | {
            name: lambda path, read=read: timed(lambda: read(path)) for name, read in ours.items()
        }
        runs = [[{name: way(photo.path) for name, way in ways.items()} for photo in photos] for _ in range(2)]
        frame = Path(tempfile.gettempdir(), "shelfread-frame.png")
        cv2.imwrite(frame, cv2.imread(photos[-3].path)[500:1220, 500:1780])
        print(f"RapidOCR takes {min(ways['RapidOCR'](frame)[0] for _ in range(3)):.2f} s for a 720p frame")
        frame.unlink()
    times = {name: np.min([[each[name][0] for each in run] for run in runs], 0).mean() for name in ways}
    readings = {name: [each[name][1] for each in runs[0]] for name in ways}
    for name in ways:
        report(name, times[name], times["RapidOCR"], photos, readings[name])
    for name in ("RapidOCR", "default"):
        print(f"prices, {name}:", price_scores(photos, readings[name]))
    print("the prior spoils", spoiled(photos, readings["--prior off"], readings["default"]))
    print(f"read_many: {timed(lambda: list(fast.read_many(p.path for p in photos)))[0] / len(photos):.3f} s a photo")

    paper = Reader(options.model, "paper")
    for photo in (photos[-1], max(photos, key=lambda photo: len(photo.texts))):
        seconds, reading = timed(lambda photo=photo: paper.read(photo.path))
        print(f"--prior paper: {seconds:.1f} s for {reading.width * reading.height / 1e6:.1f} megapixels")

    command, path = [Path(sys.executable).with_name("shelfread")], photos[1].path
    processes = {
        "--help": lambda: subprocess.run([*command, "--help"], capture_output=True, check=True),
        "shelfread, one photo": lambda: subprocess.run([*command, "read", path], capture_output=True, check=True),
        "RapidOCR, one photo": lambda: subprocess.run(
            [options.rapidocr, RIVAL, "RapidOCR"], input=bytes(path), capture_output=True, check=True
        ),
    }
    print({name: round(seconds, 2) for name, seconds in best_times(processes).items()})

    for name, python in (("Tesseract", options.tesseract), ("OnnxOCR", options.onnxocr)):
        if python:
            once(name, python, times["RapidOCR"], photos)


if __name__ == "__main__":
    main()
