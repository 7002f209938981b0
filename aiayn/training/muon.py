# Do not edit: tools/export.py writes this file from book/appendix/muon.ipynb.
"""Muon (Jordan et al., 2024): momentum, with every direction given an equal step."""

from typing import Any

import torch
from torch import Tensor, nn


def orthogonalise(matrices: Tensor) -> Tensor:
    """Push the singular values of each of (n, rows, columns) towards 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalise(matrices.mT).mT  # so that x @ x.mT is the smaller square
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-9)
    a, b, c = 3.4445, -4.775, 2.0315
    for _ in range(4):
        square = x @ x.mT
        factor = torch.baddbmm(square, square, square, beta=b, alpha=c)
        x = torch.baddbmm(x, factor, x, beta=a)
    return x


def linear_maps(model: nn.Module) -> list[Tensor]:
    """Return the weights that only linear layers use, and that are being trained."""
    maps: dict[Tensor, bool] = {}
    for part in model.modules():
        for name, weight in part.named_parameters(recurse=False):
            is_map = isinstance(part, nn.Linear) and name == "weight"
            maps[weight] = maps.get(weight, True) and is_map and weight.requires_grad
    return [weight for weight, is_map in maps.items() if is_map]


class Muon(torch.optim.AdamW):
    """Muon for the weights of a model's `Linear` layers, and AdamW for the rest."""

    def __init__(
        self, model: nn.Module, weight_decay: float, *, bf16: bool = False
    ) -> None:
        self.bf16 = bf16
        maps = linear_maps(model)
        rest = [w for w in model.parameters() if not any(w is m for m in maps)]
        groups: list[dict[str, Any]] = [
            {"params": [w for w in maps if w.shape == shape], "muon": True}
            for shape in sorted({weight.shape for weight in maps})
        ]
        groups.append({"params": [w for w in rest if w.ndim > 1]})
        groups.append({"params": [w for w in rest if w.ndim <= 1], "weight_decay": 0.0})
        super().__init__(groups, betas=(0.9, 0.98), eps=1e-9, weight_decay=weight_decay)

    def look_ahead(self, weight: Tensor) -> Tensor:
        """Move the weight's gradient into its momentum, and return a blend of both."""
        state, gradient = self.state[weight], weight.grad
        if not state:  # AdamW expects to find a step count in every saved state
            state.update(step=torch.zeros(()), momentum=torch.zeros_like(weight))
        weight.grad = None
        return state["momentum"].lerp_(gradient, 0.1).lerp(gradient, 0.1)

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in filter(lambda group: "muon" in group, self.param_groups):
            weights = [w for w in group["params"] if w.grad is not None]
            if not weights:
                continue
            rate = group["lr"]
            stack = torch.stack([self.look_ahead(w) for w in weights])
            directions = orthogonalise(stack.bfloat16() if self.bf16 else stack)
            for weight, direction in zip(weights, directions):
                weight *= 1 - rate * group["weight_decay"]
                weight.sub_(direction, alpha=rate * 0.2 * max(weight.shape) ** 0.5)
        return super().step(closure)
