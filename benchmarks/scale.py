"""Memory, cores, crowded pictures, huge lists, the server and Ray. Name the parts to run; by default, all."""

import itertools
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import httpx
import numpy as np
import psutil
from common import arguments, best_times, timed
from speed import invented_words

from shelfread import Catalog, Lexicon, Reader
from shelfread.demo import render_shelf, write
from shelfread.media.pyramid import Pyramid
from shelfread.recognize.guesses import settled
from shelfread.repetition.groups import copies

COMMAND = [sys.executable, "-m", "shelfread"]


def watched(*arguments):
    """The command's seconds, and its resident megabytes, fifty times a second."""
    start, sizes = time.perf_counter(), []
    process = psutil.Popen([*COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        sizes.append(process.memory_info().rss / 1e6)
        time.sleep(0.02)
    assert process.returncode == 0
    return time.perf_counter() - start, np.array(sizes)


def quarters(sizes):
    return [round(part.max()) for part in np.array_split(sizes, 4)]


def memory(photos, folder):
    cv2.imwrite(folder / "100.jpg", np.tile(cv2.imread(photos[1]), (3, 3, 1))[:11100])
    for path in (photos[1], folder / "100.jpg"):
        seconds, sizes = watched("read", path)
        print(f"{path.name}: {seconds:.1f} s, at most {sizes.max():.0f} MB")
    seconds, sizes = watched("read", *photos * 25, "-o", folder / "r.jsonl")
    print(f"300 photos: {seconds:.0f} s; most MB in each quarter {quarters(sizes)}")


def cores(photos, folder):
    """Two separate processes show what the machine's second core can give."""

    def read(some, threads):
        subprocess.run([*COMMAND, "read", *some, "--threads", str(threads)], stdout=subprocess.DEVNULL, check=True)

    with ThreadPoolExecutor(2) as pool:
        ways = {
            "one core": lambda: read(photos * 2, 1),
            "two cores": lambda: read(photos * 2, 2),
            "two processes": lambda: list(pool.map(read, [photos] * 2, [1, 1])),
        }
        times = best_times(ways, 2)
    for name, seconds in times.items():
        print(f"{name}: {seconds / len(photos) / 2:.2f} s a photo, {times['one core'] / seconds:.2f}x")


def cluster(photos, folder):
    def pace(*more):
        """The seconds to the first result, and for each of the 48 in the middle of the run."""
        start, command = time.perf_counter(), [*COMMAND, "read", *photos * 6, "--format", "json", *more]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            times = [time.perf_counter() - start for _ in process.stdout]
        return times[0], (times[63] - times[15]) / 48

    (_, local), (first, ray) = pace(), pace("--ray", "local")
    print(f"Ray: {first:.0f} s to the first result, then {100 * local / ray:.0f}% of the local rate")


def resuming(photos, folder):
    shelf, draw = render_shelf(), random.Random(0)
    (folder / "small").mkdir()
    for number in range(5000):
        cv2.imwrite(
            folder / f"small/{number}.jpg",
            shelf[draw.randrange(600) :, draw.randrange(1400) :][: draw.randint(90, 160), : draw.randint(120, 240)],
        )
    seconds, sizes = watched("read", folder / "small", "-o", folder / "whole.jsonl")
    print(f"5,000 small pictures: {seconds:.0f} s; most MB in each quarter {quarters(sizes)}")
    for kills in itertools.count():  # noqa: B007
        try:
            subprocess.run(
                [*COMMAND, "read", folder / "small", "-o", folder / "broken.jsonl", "--resume"],
                timeout=draw.uniform(0.05, 0.4) * seconds,
            )
            break
        except subprocess.TimeoutExpired:
            pass
    same = (folder / "whole.jsonl").read_bytes() == (folder / "broken.jsonl").read_bytes()
    print(f"after {kills} kills the file is the same: {same}")


def crowds(photos, folder):
    stages, words, draw = Reader().stages(), invented_words(300), random.Random(0)
    for side in (25, 50, 100):
        pixels = np.full((45 * side, 150 * side, 3), 235, np.uint8)
        for x, y in itertools.product(range(side), repeat=2):
            write(pixels, draw.choice(words)[:8], 150 * x + 75, 45 * y + 30, 20)
        proposals = stages.detect(pyramid := Pyramid(pixels))
        guesses = stages.own_guesses(pyramid, proposals)
        start = time.perf_counter()
        copies(settled(stages.fuse(stages.with_recovered(pyramid, proposals, guesses)), 0.4))
        seconds = time.perf_counter() - start
        print(f"{side**2} words: the prior takes {1000 * seconds / side**2:.2f} ms a word")


def millions(photos, folder):
    words, reader = invented_words(1_000_000), Reader()
    (folder / "words.txt").write_text("\n".join(words))
    (folder / "names.csv").write_text(
        "id,name\n"
        + "".join(f"{n},{words[n % 5000]} {words[n % 77_777]} {words[n % 301]} {n % 9}00g\n" for n in range(10**6))
    )
    for name, load in (
        ("lexicon", lambda: Lexicon.load(folder / "words.txt")),
        ("catalog", lambda: Catalog.load(folder / "names.csv")),
    ):
        seconds, loaded = timed(load)
        times = [timed(lambda: reader.read(photos[-1], **{name: loaded}))[0] for _ in range(2)]  # noqa: B023
        print(f"a {name} of a million loads in {seconds:.1f} s; a photo then takes {min(times):.2f} s")


def server(photos, folder):
    reader = Reader()
    library = timed(lambda: list(reader.read_many(photos * 4)))[0]
    process = psutil.Popen([*COMMAND, "serve", "--port", "8765"], stderr=subprocess.DEVNULL)
    with (
        httpx.Client(base_url="http://127.0.0.1:8765", timeout=300, transport=httpx.HTTPTransport(retries=8)) as client,
        ThreadPoolExecutor(32) as pool,
    ):
        client.get("/health")
        start, health, sizes = time.perf_counter(), [], []
        answers = [pool.submit(client.post, "/read", files={"file": path.read_bytes()}) for path in photos * 4]
        while not all(answer.done() for answer in answers):
            health.append(timed(lambda: client.get("/health").raise_for_status())[0])
            sizes.append(process.memory_info().rss / 1e6)
            time.sleep(0.2)
        seconds, lost = time.perf_counter() - start, sum(answer.result().status_code != 200 for answer in answers)
    process.terminate()
    print(f"32 clients: {100 * library / seconds:.0f}% of the library's rate, {lost} lost, {max(sizes):.0f} MB")
    print(f"the health check answered within {max(health):.2f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (memory, cores, cluster, resuming, crowds, millions, server)}
    options = arguments(__doc__, parts={"nargs": "+", "choices": parts, "default": list(parts)})
    for name in options.parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](sorted((options.data / "shelves/images").iterdir()), Path(scratch))
