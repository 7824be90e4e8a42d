"""Turns checkpoints into the 8-bit ONNX networks that the reader runs."""

import logging
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
import torch.nn.functional as F
from onnxruntime import quantization
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from shelfread.training import nets
from shelfread.training.alphabet import ALPHABET

# 7-bit weights: on CPUs without VNNI, two 8-bit products are summed in 16 bits and would saturate.
WEIGHTS = {"per_channel": True, "reduce_range": True}


def paired(stem: nn.Sequential) -> nn.Conv2d:
    """The 3x3, stride 2 stem as a convolution from blocks of four RGB pixels to two neighbouring outputs.

    The result is the same, but ONNX Runtime's fast 8-bit kernel needs a multiple of four input channels.
    """
    conv, norm, _ = stem
    assert isinstance(conv, nn.Conv2d)
    assert isinstance(norm, nn.BatchNorm2d)
    fused = fuse_conv_bn_eval(conv, norm).state_dict()
    weight = torch.zeros(2, conv.out_channels, 3, 3, 8)  # output of the pair, channel, colour, row, pixel of two blocks
    weight[0, ..., 3:6], weight[1, ..., 5:8] = fused["weight"], fused["weight"]
    block = nn.Conv2d(12, 2 * conv.out_channels, (3, 2), (2, 1))
    weight = weight.flatten(0, 1).unflatten(3, (2, 4)).permute(0, 4, 1, 2, 3).flatten(1, 2)
    block.load_state_dict({"weight": weight, "bias": fused["bias"].repeat(2)})
    return block


class ServedDetector(nn.Module):
    """Takes uint8 RGB as batch x height x width x 3; gives the chance of a core, and the shape of its word."""

    def __init__(self, net: nets.Detector) -> None:
        super().__init__()
        self.net, self.stem = net, paired(net.s4[0])  # type: ignore[arg-type]
        # Two heads, so that each gets its own 8-bit range.
        self.core, self.shape = nn.Conv2d(32, 4, 1), nn.Conv2d(32, 5, 1)
        for head, rows in ((self.core, slice(4)), (self.shape, slice(4, 9))):
            head.load_state_dict({name: value[rows] for name, value in net.head.state_dict().items()})

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        batch, height = image.shape[:2]
        blocks = (image.reshape(batch, height, -1, 12).float() * (1 / 127.5) - 1).permute(0, 3, 1, 2)
        pairs = self.stem(F.pad(blocks, (1, 0, 1, 0))).relu().permute(0, 2, 3, 1)
        s2 = pairs.reshape(batch, height // 2, -1, self.stem.out_channels // 2).permute(0, 3, 1, 2)
        features = self.net.features(self.net.s4[1:](s2))
        return F.pixel_shuffle(self.core(features).sigmoid(), 2), self.shape(features)


class ServedRecognizer(nn.Module):
    """Takes uint8 RGB as batch x 32 x width x 3; gives the posterior, batch x steps x classes."""

    def __init__(self, net: nets.Recognizer) -> None:
        super().__init__()
        self.net = net

    def forward(self, image: Tensor) -> Tensor:
        # Standardising whole rows is several times faster than broadcasting over three colours.
        rows = image.flatten(2).float()
        centred = rows - rows.mean(1).unflatten(1, (-1, 3)).mean(1, keepdim=True).repeat(1, 1, image.shape[2])
        crop = centred * (1 / ((centred * centred).mean((1, 2), keepdim=True).sqrt() + 4))
        return self.net.logits(self.net.backbone(crop.reshape(image.shape).permute(0, 3, 1, 2))).softmax(2)


def export_float(checkpoints: Path, folder: Path) -> None:
    detector = ServedDetector(nets.load(nets.Detector(), checkpoints / "detector.pt").eval())
    recognizer = ServedRecognizer(nets.load(nets.Recognizer(), checkpoints / "recognizer.pt"))
    for name, net, height, free, outputs in (
        ("detector", detector, 64, {0: "batch", 1: "height", 2: "width"}, ["core", "shape"]),
        ("recognizer", recognizer, 32, {0: "batch", 2: "width"}, ["posterior"]),
    ):
        with warnings.catch_warnings(action="ignore"):  # notices about the tracing exporter
            torch.onnx.export(
                net.eval(),
                (torch.zeros(2, height, 96, 3, dtype=torch.uint8),),
                folder / f"{name}.onnx",
                input_names=["image"],
                output_names=outputs,
                dynamic_axes={"image": free},
                opset_version=17,
                dynamo=False,
            )
    model = onnx.load(folder / "recognizer.onnx")
    onnx.helper.set_model_props(model, {"alphabet": ALPHABET})
    onnx.save(model, folder / "recognizer.onnx")


class Samples(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, batches: Sequence[np.ndarray]) -> None:
        self.feeds = ({"image": batch} for batch in batches)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.feeds, None)


def quantise(path: Path, batches: Sequence[np.ndarray]) -> None:
    """Convolutions get fixed ranges, from the batches; the mixers' matrix products find theirs as they run."""
    logging.disable(logging.WARNING)  # the second pass warns that the first has been made
    with tempfile.TemporaryDirectory() as scratch:
        step = Path(scratch, "step.onnx")
        quantization.quant_pre_process(path, step, skip_symbolic_shape=True)
        graph = onnx.load(step).graph
        quantization.quantize_static(
            step,
            step,
            Samples(batches),
            activation_type=quantization.QuantType.QUInt8,
            op_types_to_quantize=["Conv", "Add", "Relu", "Resize", "Transpose", "Reshape"],
            nodes_to_exclude=[node.name for node in graph.node if not on_eight_bits(node)],
            **WEIGHTS,
        )
        quantization.quantize_dynamic(step, path, op_types_to_quantize=["MatMul"], **WEIGHTS)
    logging.disable(logging.NOTSET)


def feed_bytes(path: Path) -> None:
    """The quantised detector turns its bytes into floats, and those into the same bytes. This leaves both out."""
    model = onnx.load(path)
    nodes = model.graph.node
    (convert,) = (node for node in nodes if node.op_type == "Cast" and node.input[0].startswith("/Reshape"))
    chain = [convert]
    while chain[-1].op_type != "DequantizeLinear":
        chain.append(next(node for node in nodes if chain[-1].output[0] in node.input))
    cast, scale, shift, transpose, pad, quantise, dequantise = chain
    constants = {constant.name: constant for constant in model.graph.initializer}
    for name, value in zip(dequantise.input[1:], (np.float32(1 / 127.5), np.uint8(128)), strict=True):
        constants[name].CopyFrom(onnx.numpy_helper.from_array(np.array(value), name))
    transpose.input[0], pad.input[2], dequantise.input[0] = cast.input[0], dequantise.input[2], pad.output[0]
    for node in (cast, scale, shift, quantise):
        nodes.remove(node)
    del model.graph.value_info[:]
    onnx.save(model, path)


def on_eight_bits(node: onnx.NodeProto) -> bool:
    return not any(part in node.name for part in ("mixers", "collapse", "head/"))
