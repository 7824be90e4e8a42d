import itertools
import random
import shutil

import numpy as np
import pytest
from making import ROOT, run

from shelfread import Reader

torch = pytest.importorskip("torch")

from shelfread.training import export, feed, loop, losses, nets  # noqa: E402


@pytest.mark.parametrize("name", ["detector", "recognizer"])
def test_the_loss_falls(material, name):
    random.seed(0)
    np.random.seed(0)
    torch.manual_seed(0)
    producer, source = feed.Synthetic(material), feed.Source(20, 2000)
    for _ in range(12):
        producer.produce(source)
    ring, count = (source.scenes, 1) if name == "detector" else (source.words[96], 12)
    net, loss_of = (
        (nets.Detector(), losses.detector_loss) if name == "detector" else (nets.Recognizer(), losses.recognizer_loss)
    )
    batch = loop.drawn([ring], np.ones(1), count)
    steps = loop.optimised(net, loss_of, itertools.repeat(batch, 24), loop.Schedule(1e6, 2e-3, warm_up=2))
    seen = [loss for _, loss in steps]
    assert np.mean(seen[-4:]) < 0.85 * np.mean(seen[:2])


def test_the_served_networks_compute_what_the_trained_ones_do():
    image = torch.randint(0, 256, (1, 32, 96, 3), dtype=torch.uint8, generator=torch.Generator().manual_seed(0))
    detector = nets.load(nets.Detector(), ROOT / "weights/detector.pt").eval()
    recognizer = nets.load(nets.Recognizer(), ROOT / "weights/recognizer.pt").eval()
    with torch.no_grad():
        pixels = image.permute(0, 3, 1, 2).float()
        assert torch.allclose(export.ServedDetector(detector)(image)[1], detector(pixels)[1], atol=1e-3)
        assert torch.allclose(export.ServedRecognizer(recognizer)(image), recognizer(pixels).softmax(2), atol=1e-3)


def test_label_then_train(material, shelf_file, tmp_path):
    data = shutil.copytree(material, tmp_path / "data")
    run("train", "label", shelf_file, "-o", data / "model-labelled/scenes/demo")
    assert "SOLANA" in (data / "model-labelled/scenes/demo/labels.jsonl").read_text()
    done = run(
        "train", "networks", data, "-o", tmp_path / "out", "--init", ROOT / "weights", "--minutes", 0.1, "--memory", 0.3
    )
    assert {line.split(":")[0] for line in done.stdout.splitlines()} == {"detector", "recognizer"}
    assert nets.load(nets.Recognizer(), tmp_path / "out/recognizer.pt").head.bias.isfinite().all()


def test_adapting_writes_a_model_that_reads(shelf_file, tmp_path):
    done = run("train", "adapt", shelf_file, "-o", tmp_path / "model", "--init", ROOT / "weights", "--minutes", 0.05)
    assert "before" in done.stdout
    assert len(Reader(tmp_path / "model").read(shelf_file).products) == 6


def test_export_calibrates_on_labelled_shelves(two_shelves, tmp_path):
    run("train", "export", ROOT / "weights", two_shelves, "-o", tmp_path / "model")
    *_, f1, calibration_error = map(
        float, run("eval", "shelves", two_shelves, "--model", tmp_path / "model").stdout.split()[-2:]
    )
    assert (f1 > 55, calibration_error < 0.08) == (True, True)
