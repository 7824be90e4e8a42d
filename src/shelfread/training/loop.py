"""Trains the networks side by side, for a fixed time."""

import itertools
import multiprocessing as mp
import os
import queue
import random
import shutil
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from shelfread.errors import ShelfreadError
from shelfread.options import Net
from shelfread.training import feed, nets
from shelfread.training.losses import DEVICE, detector_loss, recognizer_loss
from shelfread.training.muon import Muon
from shelfread.training.samples import WIDTH_SHARE
from shelfread.workers import usable_cpus

Batch = tuple[Tensor, Tensor]
ON_GPU = DEVICE == "cuda"
SCENES, COLUMNS = (40, 147_456) if ON_GPU else (5, 12_288)  # in a batch of each network
SCENE_SHARE = {"synthetic": 0.5, "labelled": 0.18, "model-labelled": 0.32}
# A short run sees each real word only a few times, so it can take more of them.
WORD_SHARE = dict(zip(SCENE_SHARE, (0.72, 0.17, 0.11) if ON_GPU else (0.62, 0.17, 0.21), strict=True))
DETECTOR_RATE = 1.0 if ON_GPU else 0.55  # its batches are small on a CPU
REPORT_EVERY = 60  # seconds


@dataclass(frozen=True)
class Schedule:
    seconds: float
    rate: float
    final_rate: float = 0.0
    warm_up: int = 150  # steps


def optimised(
    net: nn.Module, loss_of: Callable[[nn.Module, Tensor, Tensor], Tensor], batches: Iterator[Batch], schedule: Schedule
) -> Iterator[tuple[nn.Module, float]]:
    """After each step, the running average of the network, and the loss."""
    net.to(DEVICE, memory_format=torch.channels_last)  # type: ignore[call-overload]
    average = AveragedModel(net, multi_avg_fn=get_ema_multi_avg_fn(0.98), use_buffers=True)
    hidden = {
        key: p for key, p in net.named_parameters() if p.ndim > 1 and p.shape[1] > 3 and not key.startswith("head")
    }
    muon = Muon(list(hidden.values()))
    adam = torch.optim.AdamW(
        [p for key, p in net.named_parameters() if key not in hidden], betas=(0.9, 0.98), weight_decay=0, fused=True
    )
    start = time.monotonic()
    for step, (images, labels) in enumerate(batches, 1):
        left = max(1 - (time.monotonic() - start) / max(schedule.seconds, 1e-3), 0)
        rate = min(step / schedule.warm_up, 1) * (schedule.final_rate + (schedule.rate - schedule.final_rate) * left)
        loss = loss_of(net, images, labels)
        net.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(net.parameters(), 5.0)
        muon.step(rate)
        adam.param_groups[0]["lr"] = rate
        adam.step()
        if step % 4 == 0:
            average.update_parameters(net)
        yield average.module, loss.item()
        if not left:
            return


def drawn(rings: Sequence[feed.Ring], weights: np.ndarray, count: int) -> Batch:
    images, labels = (
        torch.empty(count, *part.shape[1:], dtype=torch.uint8, pin_memory=ON_GPU)
        for part in (rings[0].images, rings[0].labels)
    )
    edges = [0, *np.random.multinomial(count, weights / weights.sum()).cumsum().tolist()]
    for ring, (start, end) in zip(rings, itertools.pairwise(edges), strict=True):
        slots = np.random.randint(max(len(ring), 1), size=end - start)
        for part, out in ((ring.images, images), (ring.labels, labels)):
            part.take(slots, 0, out.numpy()[start:end], "clip")  # clipping spares a second copy
    return images, labels


def batch_for(name: Net, sources: dict[str, feed.Source]) -> Batch:
    if name is Net.DETECTOR:
        shares = [SCENE_SHARE[origin] * (len(source.scenes) > 8) for origin, source in sources.items()]
        return drawn([source.scenes for source in sources.values()], np.array(shares), SCENES)
    # Each origin keeps its own mix of widths, so that its few long words are not learnt by heart.
    columns = np.array([[ring.written.value * w for w, ring in source.words.items()] for source in sources.values()])
    weights = columns / (columns.sum(1, keepdims=True) + 1) * [[WORD_SHARE[origin]] for origin in sources]
    ((index, width),) = random.choices(list(enumerate(WIDTH_SHARE)), weights.sum(0))
    return drawn([source.words[width] for source in sources.values()], weights[:, index], COLUMNS // width)


def batches_for(name: Net, sources: dict[str, feed.Source]) -> Iterator[Batch]:
    """Drawn ahead, on another thread."""
    ready: queue.Queue[Batch] = queue.Queue(4)

    def fill() -> None:
        while True:
            ready.put(batch_for(name, sources))

    threading.Thread(target=fill, daemon=True).start()
    return (ready.get(timeout=120) for _ in itertools.count())


def train_one(name: Net, net: nn.Module, sources: dict[str, feed.Source], schedule: Schedule, out: Path) -> None:
    torch.backends.cudnn.benchmark = True
    torch.backends.cuda.enable_cudnn_sdp(False)
    if name is Net.DETECTOR:
        os.nice(4)  # where cores are few, the recognizer gains more from them
        schedule = Schedule(schedule.seconds, DETECTOR_RATE * schedule.rate, DETECTOR_RATE * schedule.final_rate)
    steps = optimised(
        net, detector_loss if name is Net.DETECTOR else recognizer_loss, batches_for(name, sources), schedule
    )
    start, count = time.monotonic(), 0
    for _, period in itertools.groupby(steps, lambda _: (time.monotonic() - start) // REPORT_EVERY):
        averages, losses = zip(*period, strict=True)
        count += len(losses)
        nets.save(averages[-1], out / f"{name}.pt")
        print(f"{name}: {time.monotonic() - start:.0f} s, step {count}, loss {np.mean(losses):.4f}", flush=True)


def train(data: Path, out: Path, names: Sequence[Net], schedule: Schedule, init: Path | None, gigabytes: float) -> None:
    for needed in ("fonts/fonts.json", "words/brands.txt"):
        if not (data / needed).exists():
            raise ShelfreadError(f"{data / needed}: the training data must have this")
    cv2.setNumThreads(0)
    torch.set_num_threads(1)
    networks = {name: nets.Detector() if name is Net.DETECTOR else nets.Recognizer() for name in names}
    out.mkdir(parents=True, exist_ok=True)
    for name in Net if init else ():
        assert init is not None
        if name in networks:
            nets.load(networks[name], init / f"{name}.pt")
        elif not (out / f"{name}.pt").exists():
            shutil.copyfile(init / f"{name}.pt", out / f"{name}.pt")

    cpus, fork = usable_cpus(), mp.get_context("fork")  # the rings are shared by inheritance
    sources = {"synthetic": feed.Source(int(360 * gigabytes), int(36_000 * gigabytes))}
    jobs: list[tuple[feed.Synthetic | feed.Photographs, feed.Source, float]] = []
    jobs += [(feed.Synthetic(data), sources["synthetic"], 0.02 * (cpus < 8))] * max(1, cpus - 4)
    for origin in ("labelled", "model-labelled"):
        if (data / origin).is_dir():
            sources[origin] = feed.Source(int(100 * gigabytes), int(4800 * gigabytes))
            jobs += [(feed.Photographs(data / origin), sources[origin], 0.2 * (cpus < 8))] * (1 + (cpus > 8))
    producers = [
        fork.Process(target=feed.produce_forever, args=(*job[:2], random.getrandbits(32), job[2]), daemon=True)
        for job in jobs
    ]
    trainers = [
        fork.Process(target=train_one, args=(name, net, sources, schedule, out), daemon=True)
        for name, net in networks.items()
    ]
    try:
        for producer in producers:
            producer.start()
        while len(sources["synthetic"].scenes) < 30 and producers[0].is_alive():
            time.sleep(0.2)
        for trainer in trainers:
            trainer.start()
        while any(trainer.is_alive() for trainer in trainers) and not any(
            each.exitcode for each in producers + trainers
        ):
            time.sleep(0.2)
        if any(each.exitcode for each in producers + trainers):
            raise ShelfreadError(f"training stopped on the error above; {out} has the last checkpoints")
    finally:
        for process in producers + trainers:
            if process.is_alive():
                process.terminate()
