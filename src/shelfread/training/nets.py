"""The two networks. Both take RGB in 0..255 and use dense 3x3 convolutions, which CPUs run near peak."""

import pickle
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from shelfread.errors import ShelfreadError
from shelfread.export.files import replacing
from shelfread.training.alphabet import ALPHABET


def conv(cin: int, cout: int, stride: int | tuple[int, int] = 1, size: int = 3, relu: bool = True) -> nn.Sequential:
    layers = [nn.Conv2d(cin, cout, size, stride, size // 2, bias=False), nn.BatchNorm2d(cout)]
    return nn.Sequential(*layers, nn.ReLU(inplace=True)) if relu else nn.Sequential(*layers)


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = nn.Sequential(conv(width, width), conv(width, width, relu=False))
        nn.init.constant_(self.get_parameter("body.1.1.weight"), 0.2)

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(x + self.body(x), inplace=True)


class Detector(nn.Module):
    """Word cores at stride 2; log height, axis (cos 2t, sin 2t) and direction (cos t, sin t) at stride 4."""

    def __init__(self) -> None:
        super().__init__()
        self.s4 = nn.Sequential(conv(3, 16, 2), conv(16, 32, 2), conv(32, 32))
        self.s8 = nn.Sequential(conv(32, 64, 2), Residual(64))
        self.s16 = nn.Sequential(conv(64, 96, 2), Residual(96), Residual(96))
        self.s32 = nn.Sequential(conv(96, 128, 2), Residual(128), Residual(128), conv(128, 96, size=1))
        self.up16 = nn.Sequential(conv(96, 96), conv(96, 64, size=1))
        self.up8 = nn.Sequential(conv(64, 64), conv(64, 32, size=1))
        self.up4 = conv(32, 32)
        self.head = nn.Conv2d(32, 9, 1)
        self.head.bias = nn.Parameter(torch.tensor([-2.5] * 4 + [0.0] * 5))

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        out = self.head(self.features(self.s4(image / 127.5 - 1)))
        return F.pixel_shuffle(out[:, :4], 2), out[:, 4:]

    def features(self, s4: Tensor) -> Tensor:
        s8 = self.s8(s4)
        s16 = self.s16(s8)
        x = self.s32(s16)
        for merge, skip in ((self.up16, s16), (self.up8, s8), (self.up4, s4)):
            x = merge(skip + F.interpolate(x, scale_factor=2.0).to(skip.dtype))
        return x


def attend(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    if q.is_cuda or not q.requires_grad or torch.jit.is_tracing():  # type: ignore[attr-defined]
        return F.scaled_dot_product_attention(q, k, v)
    with torch.autocast("cpu", enabled=False):  # a sixth quicker to train than the fused kernel, on such short rows
        return ((q.float() @ k.float().mT * q.shape[-1] ** -0.5).softmax(-1) @ v.float()).to(q.dtype)


class Mixer(nn.Module):
    """A transformer block whose only sense of position is a local convolution, so any width works."""

    def __init__(self, dim: int, heads: int = 4) -> None:
        super().__init__()
        self.heads = heads
        self.local = nn.Conv2d(dim, dim, (1, 5), padding=(0, 2), groups=dim)
        self.norm1, self.norm2 = nn.LayerNorm(dim), nn.LayerNorm(dim)
        self.qkv, self.proj = nn.Linear(dim, 3 * dim), nn.Linear(dim, dim)
        self.mlp = nn.Sequential(nn.Linear(dim, 3 * dim), nn.ReLU(inplace=True), nn.Linear(3 * dim, dim))

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.local(x.transpose(1, 2).unsqueeze(2)).squeeze(2).transpose(1, 2)
        batch, steps, dim = x.shape
        q, k, v = (
            self.qkv(self.norm1(x)).view(batch, steps, 3, self.heads, dim // self.heads).permute(2, 0, 3, 1, 4).unbind()
        )
        x = x + self.proj(attend(q, k, v).transpose(1, 2).reshape(batch, steps, dim))
        return x + self.mlp(self.norm2(x))


class Recognizer(nn.Module):
    """A 32-pixel-high crop to CTC logits, one step for every 4 columns."""

    def __init__(self, dim: int = 256) -> None:
        super().__init__()
        self.backbone = nn.Sequential(
            conv(3, 32, 2),
            conv(32, 32),
            conv(32, 64, 2),
            Residual(64),
            conv(64, 160, (2, 1)),
            Residual(160),
            Residual(160),
        )
        self.collapse = nn.Linear(4 * 160, dim)
        self.mixers = nn.Sequential(*(Mixer(dim) for _ in range(4)), nn.LayerNorm(dim))
        self.head = nn.Linear(dim, len(ALPHABET) + 1)

    def forward(self, crop: Tensor) -> Tensor:
        return self.logits(self.backbone(standardised(crop)))

    def logits(self, features: Tensor) -> Tensor:
        return self.head(self.mixers(self.collapse(features.permute(0, 3, 2, 1).flatten(2))))


def standardised(crop: Tensor) -> Tensor:
    centred = crop - crop.mean((2, 3), keepdim=True)
    return centred / (centred.square().mean((1, 2, 3), keepdim=True).sqrt() + 4)


def load[Net: nn.Module](net: Net, path: Path) -> Net:
    try:
        net.load_state_dict(torch.load(path, map_location="cpu", weights_only=True))
    except (OSError, RuntimeError, EOFError, pickle.UnpicklingError) as error:
        raise ShelfreadError(f"{path}: cannot load this checkpoint: {error}") from error
    return net


def save(net: nn.Module, path: Path) -> None:
    """In half precision, but for the running statistics."""
    state = {k: v.half() if v.is_floating_point() and "running" not in k else v for k, v in net.state_dict().items()}
    with replacing(path) as file:
        torch.save({key: value.cpu().contiguous() for key, value in state.items()}, file)
