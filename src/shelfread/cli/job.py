"""One run of a command over its sources: their results in order, whatever kind each is."""

import dataclasses
import functools
import itertools
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import typer

from shelfread.batch.journal import INTERRUPTED
from shelfread.batch.sources import expanded
from shelfread.cli.options import Engine, KnownWords, Origin
from shelfread.errors import PictureError, ShelfreadError
from shelfread.export.drawing import Canvas
from shelfread.export.files import free_names, replacing
from shelfread.export.frames import by_frame, pictures_at
from shelfread.media.pictures import Source, load_picture
from shelfread.options import SAVED_SUFFIXES, is_video
from shelfread.results import Failure, Reading, Update, attempt, load

if TYPE_CHECKING:  # saved results need neither the networks nor the stages
    from shelfread.video.stream import Stream

Result = Reading | Failure
Painter = Callable[[Canvas, Reading], None]
Watcher = Callable[["Stream", list[Update], float], None]


def complain(message: object) -> None:
    print(f"shelfread: {message}", file=sys.stderr, flush=True)


def is_saved(source: str) -> bool:
    return source.lower().endswith(SAVED_SUFFIXES)


class Job:
    def __init__(
        self,
        arguments: Sequence[str] | None,
        engine: Engine,
        known: KnownWords,
        origin: Origin,
        draw: Path | None,
        paint: Painter,
    ) -> None:
        if bool(arguments) == (origin.camera is not None) or (origin.camera is not None and origin.ray):
            raise typer.BadParameter("give either sources or --camera")
        self.engine, self.hints, self.origin, self.draw, self.paint = engine, known.hints, origin, draw, paint
        self.sources = expanded(arguments) if arguments else []
        self.inputs = [*map(Path, self.sources), *known.files, *map(Path, filter(None, [origin.camera]))]
        self.options: tuple = engine.model, str(engine.prior), [str(value) for value in dataclasses.astuple(known)]
        self.drawings = free_names(draw, self.inputs) if draw else None
        self.read: Callable[[Source], Reading] = lambda source: engine.reader.read_with(source, self.hints)
        self.watch: Watcher | None = None
        self.troubled = self.interrupted = False
        self._lock = threading.Lock()
        if any(map(is_saved, self.sources)) and any(dataclasses.astuple(known)):
            raise typer.BadParameter(
                "saved results are not read again, so a lexicon, pattern, catalogue or currency cannot apply"
            )

    def results(self, skipped: int = 0) -> Iterator[Result]:
        if self.origin.camera is not None:
            yield self._video(self.origin.camera, live=True)
        for source in self.sources[:skipped] if self.drawings else ():
            self._drawing(
                source, ".mp4" if is_video(source) else ".jpg"
            )  # so that the rest get the names of an unbroken run
        kinds = itertools.groupby(
            self.sources[skipped:],
            lambda s: "saved" if is_saved(s) else "video" if is_video(s) and not self.origin.ray else "",
        )
        for kind, sources in kinds:
            if kind == "saved":
                yield from (self._redrawn(result) for source in sources for result in saved(source))
            elif kind == "video":
                yield from (self._video(source) for source in sources if not self.interrupted)
            elif self.origin.ray:
                from shelfread.batch.cluster import read_on_cluster

                reader = {"model": self.engine.model, "prior": self.engine.prior, "device": self.engine.device}
                yield from map(self._redrawn, read_on_cluster(self.origin.ray, list(sources), self.hints, reader))
            else:
                named = ((source, self._drawing(source, ".jpg")) for source in sources)
                yield from self.engine.reader.workers.stream(
                    lambda job: attempt(functools.partial(self._photo, job[1]), job[0]), named
                )
            if self.interrupted:
                raise KeyboardInterrupt

    def _drawing(self, source: str, suffix: str) -> Path | None:
        return self.drawings(source, suffix) if self.drawings else None

    def _photo(self, drawing: Path | None, source: Source) -> Reading:
        picture = load_picture(source)
        reading = self.read(picture)
        if drawing:
            self._save(drawing, picture.pixels, reading)
        return reading

    def _save(self, path: Path, pixels: np.ndarray, reading: Reading) -> None:
        self.paint(canvas := Canvas(pixels), reading)
        with self._reported(), replacing(path) as file:
            file.write(canvas.jpeg())

    @contextmanager
    def _reported(self) -> Iterator[None]:
        """A drawing that fails must not cost the results."""
        try:
            yield
        except ShelfreadError as error:
            with self._lock:
                complain(error)
                self.troubled = True

    def _redrawn(self, result: Result) -> Result:
        if self.drawings and isinstance(result, Reading):
            frames = by_frame(result)
            with self._reported():
                for time, pixels in pictures_at(result, frames):
                    self._save(
                        self.drawings(result.source or "", ".jpg" if time is None else f".{time:.2f}s.jpg"),
                        pixels,
                        frames[time],
                    )
        return result

    def _film(self, path: Path | None, stream: Stream) -> Generator[None, tuple[np.ndarray, float] | None]:
        """Is sent each frame with its time, and None at the end. If the drawing fails, it lets the rest pass."""
        from shelfread.export.movie import movie

        if (frame := (yield)) and path:
            with self._reported(), movie(path) as add:
                while frame:
                    self.paint(canvas := Canvas(frame[0]), stream.view())
                    add(canvas.pixels, frame[1])
                    frame = yield
        while True:
            yield

    def _video(self, source: str, live: bool = False) -> Result:
        from shelfread.media.video import camera_frames, file_frames, without_password
        from shelfread.video.stream import Stream

        name = without_password(source)
        stream = Stream(self.engine.reader.stages(), self.hints, name)
        with (
            deferred_interrupt() as stop,
            closing(camera_frames(source) if live else file_frames(source)) as frames,
            closing(self._film(self._drawing("camera" if live else source, ".mp4"), stream)) as film,
        ):
            next(film)

            def after_each(pixels: np.ndarray, time: float, updates: list[Update]) -> None:
                film.send((pixels, time))
                if self.watch:
                    self.watch(stream, updates, time)

            result = attempt(
                lambda _: stream.read(itertools.takewhile(lambda _: not stop.is_set(), frames), after_each), source
            )
            film.send(None)
        if stop.is_set() and not live:
            self.interrupted = True
            return dataclasses.replace(result, error=INTERRUPTED)
        return result


def saved(path: str) -> Iterator[Result]:
    try:
        yield from load(path)
    except PictureError as error:
        yield Failure(error.source, error.cause)


@contextmanager
def deferred_interrupt() -> Iterator[threading.Event]:
    """Ctrl-C sets the event, so that a frame is never left half read. A second one interrupts at once."""
    stop = threading.Event()

    def note(*_: object) -> None:
        stop.set()
        signal.signal(signal.SIGINT, earlier)

    earlier = signal.signal(signal.SIGINT, note)
    try:
        yield stop
    finally:
        signal.signal(signal.SIGINT, earlier)
