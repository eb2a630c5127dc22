"""ResNet-18 in PyTorch, straight from timm's weights and without folding."""

from collections.abc import Mapping

import torch
from torch.nn import functional as F


def standardised(pictures: torch.Tensor) -> torch.Tensor:
    """Scales pictures (batch, 3, height, width) from 0 to 1 by ImageNet's statistics."""
    mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    return (pictures - mean) / deviation


def resnet18(weights: Mapping[str, torch.Tensor], pictures: torch.Tensor) -> list[torch.Tensor]:
    """The four stages' outputs for pictures (batch, 3, height, width) from 0 to 1."""

    def layer(x: torch.Tensor, conv: str, norm: str, stride: int) -> torch.Tensor:
        kernel = weights[f"{conv}.weight"]
        parts = ("running_mean", "running_var", "weight", "bias")
        mean, variance, scale, shift = (weights[f"{norm}.{part}"] for part in parts)
        return F.batch_norm(
            F.conv2d(x, kernel, None, stride, kernel.shape[-1] // 2), mean, variance, scale, shift
        )

    x = F.max_pool2d(layer(standardised(pictures), "conv1", "bn1", 2).relu(), 3, 2, 1)
    stages = []
    for stage in range(1, 5):
        for block in range(2):
            name, stride = f"layer{stage}.{block}", 2 if stage > 1 and block == 0 else 1
            y = layer(x, f"{name}.conv1", f"{name}.bn1", stride).relu()
            y = layer(y, f"{name}.conv2", f"{name}.bn2", 1)
            if stride == 2:
                x = layer(x, f"{name}.downsample.0", f"{name}.downsample.1", 2)
            x = (x + y).relu()
        stages.append(x)
    return stages
