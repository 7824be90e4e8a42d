"""Takes a job's results to stdout or to a file, with progress, messages and the exit code."""

import gc
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO

import typer

from shelfread.batch.journal import Journal
from shelfread.cli.job import Job, Result, complain, is_saved
from shelfread.cli.options import Output
from shelfread.errors import PictureError, ShelfreadError
from shelfread.export.files import refuse_overwriting, replacing
from shelfread.options import file_name, is_remote
from shelfread.results import Reading

Writer = Callable[[Iterable[Result], BinaryIO], None]
INTERRUPTED = 130


def text_writer(pieces: Callable[[Iterable[Result]], Iterable[str]]) -> Writer:
    def write(results: Iterable[Result], file: BinaryIO) -> None:
        for piece in pieces(results):
            file.write(piece.encode(errors="backslashreplace"))
            file.flush()

    return write


def readings_in(results: Iterable[Result]) -> Iterator[Reading]:
    return (result for result in results if isinstance(result, Reading))


class Delivery:
    def __init__(self, job: Job, output: Output) -> None:
        self.job, self.output, self.read, self.failed = job, output, 0, 0
        self.target = None if output.output in (None, "-") else str(output.output)
        if output.resume and (self.target is None or job.origin.camera or any(map(is_saved, job.sources))):
            raise typer.BadParameter("--resume needs -o, and photos or videos to read")

    def run(self, write: Writer) -> None:
        gc.freeze()  # what is loaded by now need never be searched, not even at exit
        gc.enable()
        if self.target is None:
            write(self._counted(self._with_progress(0)), sys.stdout.buffer)
        elif not is_remote(self.target) and Path(self.target).exists() and not Path(self.target).is_file():
            with replacing(Path(self.target)) as file:
                write(self._counted(self._with_progress(0)), file)
        else:
            self._through_journal(self.target, write)
        if self.failed or self.job.troubled:
            raise typer.Exit(1)

    def _through_journal(self, target: str, write: Writer) -> None:
        local = Path(file_name(target) if is_remote(target) else target)
        exists = is_remote(target) or local.exists()
        if not is_remote(target):
            refuse_overwriting(local, self.job.inputs)
        journal = Journal(local, self.job.options)
        done = journal.start(self.job.sources if self.output.resume else None)
        for _ in self._counted(journal.results()):
            pass
        try:
            for result in self._counted(self._with_progress(done)):
                journal.add(result)
        except KeyboardInterrupt:
            if self.read and not exists:
                self._publish(target, journal, write)
            complain(f"stopped; {journal.path} has the results so far, and --resume goes on from them")
            raise typer.Exit(INTERRUPTED) from None
        finally:
            if not journal.path.stat().st_size:
                journal.path.unlink()
        if self.read or not exists:
            self._publish(target, journal, write)
        else:
            complain(f"nothing could be read, so {target} is left as it was")
        journal.path.unlink(missing_ok=True)

    def _publish(self, target: str, journal: Journal, write: Writer) -> None:
        # Only an upload needs a temporary folder, which a read-only container lacks.
        with tempfile.TemporaryDirectory() if is_remote(target) else nullcontext() as scratch:
            path = Path(scratch, "output") if scratch else Path(target)
            with replacing(path) as file:
                write(journal.results() if journal.path.exists() else [], file)
            if is_remote(target):
                from shelfread.media.remote import upload

                upload(path, target)

    def _counted(self, results: Iterable[Result]) -> Iterator[Result]:
        for result in results:
            self.read += isinstance(result, Reading)
            if result.error:
                self.failed += 1
                complain(PictureError(result.source, result.error))
            if (
                self.target
                and isinstance(result, Reading)
                and result.source
                and Path(result.source) == Path(self.target)
            ):
                raise ShelfreadError(f"{self.target}: the output would overwrite a picture of the saved results")
            yield result

    def _with_progress(self, done: int) -> Iterator[Result]:
        """The bar would mix with results on the same terminal."""
        total = len(self.job.sources)
        if total < 2 or not sys.stderr.isatty() or (self.target is None and sys.stdout.isatty()):
            yield from self.job.results(done)
            return
        from rich import console, progress

        columns = (
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            "{task.fields[rate]:.1f} a second",
            progress.TimeRemainingColumn(),
        )
        with progress.Progress(
            *columns, console=console.Console(stderr=True), transient=True, redirect_stdout=False
        ) as bar:
            task = bar.add_task("", total=total, completed=done, rate=0)
            for result in self.job.results(done):
                bar.update(task, advance=1, rate=bar.tasks[0].speed or 0)
                yield result
