"""Each feature through the library, the command and the server, on an input and on one ten times its size.

The library and the server have their networks and lists loaded; each command is a whole process. A growth of 10 is in
step with the input. The library's "words only" patches out prices and products. The command's finds them all the
same, since it lays its text out by pack and tag.
"""

import functools
import io
import itertools
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, chdir, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import av
import cv2
import httpx
import psutil
from common import arguments, best_times
from scale import COMMAND
from speed import invented_words, without_shelf

from shelfread import Catalog, Lexicon, Reader, Reading, load
from shelfread.evaluate.words import read_crops
from shelfread.export.coco import as_coco
from shelfread.export.report import as_html, pages_of
from shelfread.export.rows import COLUMNS
from shelfread.export.schema import write_parquet
from shelfread.export.spreadsheet import as_csv
from shelfread.media.pictures import load_picture

WAYS = "library", "command", "server"


@dataclass
class Case:
    size: str
    library: Callable[[], object]
    command: str = ""
    uploads: Sequence[str] = ()  # with none, the server lacks this feature
    route: str = "/read"
    form: dict[str, str] = field(default_factory=dict)
    serve: str = ""


def cases(reader: Reader, data: Path, n: int) -> dict[str, Case]:
    """Writes the inputs of size `n`, 1 or 10, in the current folder."""
    photo, tenth, video = f"photo{n}.jpg", "photo1.jpg", f"video{n}.mp4"
    pixels = load_picture(data / "shelves/images/belgium-27.jpg").pixels[..., ::-1]
    height, width = pixels.shape[:2]
    cv2.imwrite(photo, pixels if n == 10 else pixels[height * 2 // 5 : height * 3 // 5, width // 4 : width * 3 // 4])
    cut(data / "video/aisle_1.mp4", video, 24 * n)
    crops, batch, area = [f"crop{i}.png" for i in range(n)], [tenth] * 2 * n, f"{n * height * width / 1e7:.1f} MP"
    for name, crop in zip(crops, read_crops(data / "words/svt-test.zip"), strict=False):
        Path(name).write_bytes(crop.image)

    words = written(f"words{n}.txt", invented_words(10_000 * n))
    rows = (data / "catalogs/instacart_products.csv").read_text("utf-8").splitlines()
    names = written(f"names{n}.csv", rows[: 4_900 * n])
    lexicon, catalog = Lexicon.load(words), Catalog.load(names)
    items = [entry.name for entry in catalog.entries[: 40 * n]]
    wanted = written(f"wanted{n}.txt", items)
    line = reader.read(data / "shelves/images/webmarket-283.jpg").to_json()
    few, saved = written(f"few{n}.jsonl", [line] * 2 * n), written(f"saved{n}.jsonl", [line] * 10 * n)

    def listed(size: str, option: str, library: Callable[[], object]) -> Case:
        return Case(size, library, f"read {tenth} --format json {option}", [tenth], serve=option)

    def find() -> object:
        return list(map(reader.read(tenth).find, items))

    def export(options: str, library: Callable[[], object]) -> Case:
        return Case(f"{10 * n} readings", library, f"read {saved} {options}")

    return {
        "read a photo": Case(area, lambda: reader.read(photo), f"read {photo} --format json", [photo]),
        "words only": Case(area, lambda: without_shelf(reader, photo).text, f"read {photo}"),
        "load a lexicon": Case(f"{10_000 * n:,} words", lambda: Lexicon.load(words)),
        "with a lexicon": listed(
            f"{10_000 * n:,} words", f"--lexicon {words}", lambda: reader.read(tenth, lexicon=lexicon)
        ),
        "load a catalogue": Case(f"{4_900 * n:,} names", lambda: Catalog.load(names).lexicon),
        "with a catalogue": listed(
            f"{4_900 * n:,} names", f"--catalog {names}", lambda: reader.read(tenth, catalog=catalog)
        ),
        "find": Case(f"{40 * n} items", find, f"find {wanted} {tenth}", [tenth], "/find", {"items": "\n".join(items)}),
        "cropped words": Case(str(n), lambda: list(map(reader.read_word, crops)), f"words {' '.join(crops)}"),
        "a batch": Case(
            f"{2 * n} photos", lambda: list(reader.read_many(batch)), f"read {' '.join(batch)} --format json", batch
        ),
        "a video": Case(f"{24 * n} frames", lambda: reader.read(video), f"read {video} --format json"),
        "to JSON": export("--format json", lambda: [reading.to_json() for reading in readings(saved)]),
        "to CSV": export(
            "--format csv", lambda: list(as_csv(COLUMNS["words"], (row for r in readings(saved) for row in r.rows())))
        ),
        "to COCO": export("--format coco", lambda: list(as_coco(readings(saved)))),
        "to Parquet": export("-o out.parquet", lambda: write_parquet(readings(saved), io.BytesIO())),
        "the report": Case(
            f"{2 * n} readings",
            lambda: list(as_html(pages_of(readings(few), reader.workers, Path.cwd()))),
            f"report {few} -o out.html",
        ),
    }


def readings(name: str) -> list[Reading]:
    return [result for result in load(name) if isinstance(result, Reading)]


def written(name: str, lines: Sequence[str]) -> str:
    Path(name).write_text("\n".join(lines), "utf-8")
    return name


def cut(source: Path, target: str, frames: int) -> None:
    with av.open(source) as whole, av.open(target, "w") as part:
        stream = part.add_stream_from_template(whole.streams.video[0])
        for packet in itertools.islice(whole.demux(video=0), frames):
            packet.stream = stream
            part.mux(packet)


@contextmanager
def server(options: Sequence[str]) -> Iterator[httpx.Client]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with (
        subprocess.Popen([*COMMAND, "serve", "--port", str(port), *options], stderr=subprocess.DEVNULL) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=300, trust_env=False) as client,
    ):
        try:
            while process.poll() is None:
                with suppress(httpx.ConnectError):
                    client.get("/health")
                    break
                time.sleep(0.05)
            yield client
        finally:
            process.terminate()


def post(client: httpx.Client, case: Case) -> None:
    def one(name: str) -> None:
        client.post(case.route, files={"file": Path(name).read_bytes()}, data=case.form).raise_for_status()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(one, case.uploads))


def measured(case: Case, model: Sequence[str], rounds: int, clock: Callable[[], float]) -> dict[str, float]:
    jobs = {"library": case.library}
    with ExitStack() as stack:
        if case.command:
            command = [*COMMAND, *case.command.split(), *model]
            jobs["command"] = functools.partial(subprocess.run, command, stdout=subprocess.DEVNULL, check=True)
        if case.uploads:
            jobs["server"] = functools.partial(post, stack.enter_context(server([*case.serve.split(), *model])), case)
        return best_times(jobs, rounds, clock)


def cpu_seconds() -> float:
    """Of this process, the commands that have ended, and the server."""
    running = sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())
    return time.process_time() + sum(os.times()[2:4]) + running


def main() -> None:
    options = arguments(
        __doc__,
        rounds={"type": int, "default": 2, "help": "the least time of this many counts; the first warms up"},
        only={"default": "", "help": "the features whose names hold this"},
        cpu={"action": "store_true", "help": "count CPU time, for a busy machine"},
    )
    reader, data = Reader(options.model), options.data.resolve()
    model = (
        ["--model", str(path.resolve() if (path := Path(options.model)).exists() else path)] if options.model else []
    )
    clock = cpu_seconds if options.cpu else time.perf_counter
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        sizes = [cases(reader, data, n) for n in (1, 10)]
        print("| feature | input |", " | ".join(f"{way}, s | growth" for way in WAYS), "|\n" + "|---" * 8 + "|")
        for name in (name for name in sizes[0] if options.only in name):
            small, large = (measured(size[name], model, options.rounds, clock) for size in sizes)
            cells = [
                f"{small[way]:.3f}, {large[way]:.3f} | {large[way] / small[way]:.1f}" if way in small else "|"
                for way in WAYS
            ]
            inputs = "; ".join(size[name].size for size in sizes)
            print(f"| {name} | {inputs} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
