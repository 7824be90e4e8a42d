"""The `shelfread` command. Heavy libraries load inside the commands, so that `--help` is quick."""

import gc
import os
import sys
import warnings

from shelfread.errors import ShelfreadError

EXTRAS = {
    "server": ("fastapi", "fastapi_offline", "starlette", "uvicorn"),
    "papers": ("matplotlib", "scipy"),
    "hub": ("huggingface_hub", "yaml"),
    "ray": ("ray",),
    "parquet": ("pyarrow",),
    "train": ("fontTools", "onnx", "sklearn", "torch"),
}
DELIVERING = "read", "words", "prices", "products", "find", "report"


def main() -> None:
    if sys.argv[1:] and sys.argv[1] in DELIVERING:
        gc.disable()  # until `Delivery.run`: libraries and lists load many objects, and no garbage
    for library in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):  # the reader's own threads fill the CPUs
        os.environ.setdefault(library, "1")
    warnings.filterwarnings("ignore", module="PIL")  # about odd metadata and large pictures, which are handled
    for name in ("stdin", "stdout", "stderr"):
        setattr(sys, name, stream := getattr(sys, name) or open(os.devnull, "r+"))  # noqa: PTH123, SIM115 - if closed
        stream.reconfigure(errors="backslashreplace")

    from shelfread.cli.app import app

    try:
        app(prog_name="shelfread")
    except ShelfreadError as error:
        sys.exit(f"shelfread: {error}")
    except ModuleNotFoundError as error:
        extra = next((extra for extra, modules in EXTRAS.items() if (error.name or "").split(".")[0] in modules), None)
        if extra is None:
            raise
        sys.exit(f"shelfread: this needs the `{extra}` extra: in shelfread's folder, run pip install '.[{extra}]'")
    except MemoryError:
        sys.exit("shelfread: out of memory; fewer --threads, or smaller files, need less")
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would fail again as it flushes
        sys.exit(f"shelfread: {error}")
