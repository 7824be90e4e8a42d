"""Each network's loss on a batch, with the augmentation that is cheapest on the device."""

import math
import os

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from shelfread.training.samples import CORE, IGNORED

os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"  # asks for a GPU without starting CUDA, which would break the forks
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
BFLOAT16 = DEVICE == "cuda" or torch.cpu._is_avx512_bf16_supported()


def recoloured(images: Tensor, invert: float) -> Tensor:
    """uint8 NHWC to float NCHW with a random colour transform for each picture."""
    count, device = len(images), images.device
    chance = torch.rand(4, count, 1, 1, device=device)
    mix = torch.eye(3, device=device) + 0.06 * torch.randn(count, 3, 3, device=device)
    mix = torch.where(chance[0] < 0.25, mix.flip(1), mix)
    mix = torch.where(chance[1] < 0.08, mix.mean(1, keepdim=True), mix) * (0.65 + 0.5 * chance[2])
    mix = torch.where(chance[3] < invert, -mix, mix)
    offset = 127.5 + 12 * torch.randn(count, 1, 1, device=device)
    pixels = images.flatten(1, 2).float() - 127.5
    pixels = torch.baddbmm(offset, pixels, mix).clamp_(0, 255)
    return pixels.view(images.shape).permute(0, 3, 1, 2)


def detector_loss(net: nn.Module, images: Tensor, targets: Tensor) -> Tensor:
    images, targets = recoloured(images.to(DEVICE, non_blocking=True), 0.04), targets.to(DEVICE, non_blocking=True)
    with torch.autocast(DEVICE, torch.bfloat16, enabled=BFLOAT16):
        logits, shape = net(images)
    logits, shape = logits[:, 0].float(), shape.float()
    role, log_height, angle = targets[..., 0], targets[..., 1] * (math.log(2) / 24), targets[..., 2] * (math.tau / 256)
    core = (role == CORE).float()
    weight = torch.where(role == 0, 0.6, (28 / log_height.exp()).clamp(0.2, 2)) * (role != IGNORED)
    mass = (weight * core).sum() + 10
    chance = logits.sigmoid()
    cross = (F.binary_cross_entropy_with_logits(logits, core, reduction="none") * weight).sum() / mass
    dice = 1 - 2 * (chance * core * weight).sum() / ((chance * weight).sum() + mass)
    weight, log_height, angle = ((weight * core)[:, ::2, ::2], log_height[:, ::2, ::2], angle[:, ::2, ::2])
    wanted = torch.stack([log_height - 3, (2 * angle).cos(), (2 * angle).sin(), angle.cos(), angle.sin()], 1)
    error = F.smooth_l1_loss(shape, wanted, beta=0.02, reduction="none")
    error = 2 * error[:, 0] + 0.7 * error[:, 1:3].sum(1) + 0.3 * error[:, 3:].sum(1)
    return cross + dice + (error * weight).sum() / (weight.sum() + 10)


def recognizer_loss(net: nn.Module, crops: Tensor, labels: Tensor) -> Tensor:
    crops = recoloured(crops.to(DEVICE, non_blocking=True), 0.2)
    (count, _, height, width), device = crops.shape, crops.device
    wobble = (
        torch.randn(count, 2, 2, max(2, width // 24), device=device) * torch.rand(count, 1, 1, 1, device=device) * 2.2
    )
    wobble = F.interpolate(wobble, (height, width), mode="bilinear", align_corners=True)
    ys, xs = (torch.linspace(-1, 1, size, device=device) for size in (height, width))
    grid = torch.stack([xs + wobble[:, 0] * (1.4 / width), ys[:, None] + wobble[:, 1] * (2 / height)], -1)
    moved = F.grid_sample(crops, grid, padding_mode="border", align_corners=True)
    crops = torch.where(torch.rand(count, 1, 1, 1, device=device) < 0.5, moved, crops)
    crops = crops + torch.randn_like(crops) * torch.rand(count, 1, 1, 1, device=device) ** 3 * 8
    with torch.autocast(DEVICE, torch.bfloat16, enabled=BFLOAT16):
        logits = net(crops.contiguous(memory_format=torch.channels_last))
    lengths = (labels > 0).sum(1)
    labels = labels[:, : max(1, int(lengths.max()))].to(DEVICE, non_blocking=True).long()
    steps = torch.full_like(lengths, logits.shape[1])
    loss = F.ctc_loss(
        logits.float().log_softmax(2).transpose(0, 1), labels, steps, lengths, reduction="none", zero_infinity=True
    )
    return (12 * torch.log1p(loss / 12)).mean()  # illegible or mislabelled crops count for less
