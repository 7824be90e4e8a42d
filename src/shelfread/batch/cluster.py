"""The reader as a stage of Ray Data. Needs the `ray` extra."""

import dataclasses
import logging
import os
from collections.abc import Iterator, Sequence
from typing import Any

import cv2
import numpy as np

from shelfread.errors import ShelfreadError
from shelfread.hints import Hints
from shelfread.media.pictures import load_picture
from shelfread.options import is_remote
from shelfread.reader import Reader
from shelfread.results import Failure, Reading, attempt, from_json

BLOCK = 4  # pictures in a task
ROUND = 100_000  # pictures in a data set: the driver keeps a record of each task


class ReadPictures:
    """For `Dataset.map_batches`. From rows of `path`, and maybe `bytes`, to `path` and `result`, a line of JSON.

    Args:
        hints: a `shelfread.Hints`.
        threads: for each actor.
        reader: the other arguments of `Reader`.
    """

    def __init__(self, hints: Hints | None = None, threads: int = 1, **reader: Any) -> None:
        cv2.setNumThreads(0)
        self.reader, self.hints = Reader(threads=threads, **reader), hints or Hints()

    def __call__(self, batch: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        paths = [str(path) for path in batch["path"]]
        lines = [
            self.read(path, data).to_json()
            for path, data in zip(paths, batch.get("bytes", [None] * len(paths)), strict=True)
        ]
        return {"path": batch["path"], "result": np.array(lines, object)}

    def read(self, path: str, data: bytes | None) -> Reading | Failure:
        def read(_: object) -> Reading:
            if data is None:
                return self.reader.read_with(path, self.hints)
            return self.reader.read_with(dataclasses.replace(load_picture(data), source=path), self.hints)

        result = attempt(read, path)
        return Failure(path, result.error) if isinstance(result, Failure) else result


def read_on_cluster(
    address: str, sources: Sequence[str], hints: Hints, reader: dict[str, Any]
) -> Iterator[Reading | Failure]:
    """In order. Ray runs again what a lost worker held."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    os.environ.setdefault("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")  # under `uv run`, it would upload the working folder
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")  # it logs a warning about Ray Data's own actors as an error
    import ray.data

    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, include_dashboard=False)
    except (ConnectionError, ValueError) as error:
        raise ShelfreadError(f"cannot reach Ray at {address}: {error}") from error
    try:
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        context = ray.data.DataContext.get_current()
        context.execution_options.preserve_order, context.enable_progress_bars = True, False
        gpus = int(ray.cluster_resources().get("GPU", 0)) if reader.get("device") == "cuda" else 0
        actors = max(min(gpus or int(ray.cluster_resources().get("CPU", 1)), len(sources) // BLOCK), 1)
        # Workers have their own working folders.
        paths = [source if is_remote(source) else os.path.abspath(source) for source in sources]  # noqa: PTH100
        for start in range(0, len(paths), ROUND):
            items = [{"path": path} for path in paths[start : start + ROUND]]
            rows = ray.data.from_items(items, override_num_blocks=-(-len(items) // BLOCK)).map_batches(
                ReadPictures,
                batch_size=None,
                compute=ray.data.ActorPoolStrategy(size=actors),
                fn_constructor_kwargs={"hints": hints, **reader},
                num_cpus=1,
                num_gpus=int(bool(gpus)),
            )
            for row, source in zip(rows.iter_rows(), sources[start : start + ROUND], strict=True):
                yield dataclasses.replace(from_json(row["result"]), source=source)
    finally:
        ray.shutdown()
