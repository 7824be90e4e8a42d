"""The optimiser of the hidden matrices."""

import math
from collections import defaultdict

import torch
from torch import Tensor

from shelfread.training.losses import BFLOAT16


class Muon:
    """Orthogonalised momentum for the hidden matrices, scaled to take AdamW's learning rate."""

    def __init__(self, params: list[Tensor]) -> None:
        self.groups: dict[torch.Size, list[Tensor]] = defaultdict(list)
        for param in params:
            self.groups[param.shape].append(param)
        self.momentum: dict[torch.Size, Tensor] = {}

    @torch.no_grad()
    def step(self, lr: float, decay: float = 0.05) -> None:
        for shape, params in self.groups.items():
            grad = torch.stack([param.grad for param in params if param.grad is not None]).flatten(2)
            momentum = self.momentum.setdefault(shape, torch.zeros_like(grad)).lerp_(grad, 0.05)
            x = grad.lerp_(momentum, 0.95)
            tall = x.shape[1] > x.shape[2]
            x = (x.mT if tall else x).to(torch.bfloat16 if BFLOAT16 else torch.float32)
            x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-7)
            for _ in range(5):
                gram = x @ x.mT
                x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
            update = (x.mT if tall else x).float().reshape(-1, *shape)
            torch._foreach_mul_(params, 1 - lr * decay)
            torch._foreach_add_(params, list(update), alpha=-lr * 0.2 * math.sqrt(max(x.shape[1:])))
