"""shelfread and RapidOCR in one run, on the same photos and cores; and what each prior and stage costs."""

import json
import re
import subprocess
import sys
import tempfile
import time
from decimal import Decimal
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
from common import arguments, best_times, timed

from shelfread import Catalog, Lexicon, Price, Reader, Reading, Word
from shelfread.evaluate.shelves import labelled_photos, price_scores, word_scores
from shelfread.geometry import from_quads
from shelfread.recognize.alphabet import identity, plain
from shelfread.stages import Stages

RIVAL = Path(__file__).with_name("rival.py")
AMOUNT = re.compile(r"(?<![\d.,])(\d{1,4}[.,]\d\d|\d{1,3},\d{3})(?![\d.,%])")


def asker(process):
    def ask(path):
        print(path, file=process.stdin, flush=True)
        answer = json.loads(process.stdout.readline())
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
        return answer["seconds"], Reading(str(path), 0, 0, "RapidOCR", words=words, prices=prices)

    return ask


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
        __doc__, rapidocr={"default": ".venv-rapidocr/bin/python", "help": "a Python that has RapidOCR"}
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
    with subprocess.Popen(
        [options.rapidocr, RIVAL], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        ways = {"RapidOCR": asker(process)} | {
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
        print(
            f"{name:12} {times[name]:.3f} s a photo, {times['RapidOCR'] / times[name]:.1f}x;",
            word_scores(photos, readings[name]),
        )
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
            [options.rapidocr, RIVAL], input=bytes(path), capture_output=True, check=True
        ),
    }
    print({name: round(seconds, 2) for name, seconds in best_times(processes).items()})


if __name__ == "__main__":
    main()
