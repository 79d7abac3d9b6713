"""The finder boxes controls on a whole frame; the namer says what one control shows; the spotter
says where text may be.

All take BGR bytes. Plain 3x3 convolutions use a CPU better than depthwise ones do.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from agentd.perception.controls.detector import GROUPS, STRIDE

_OUTPUTS = 1 + len(GROUPS[0]) + 4
"""For each group: whether there is a control, its kind, and the distances to its sides."""


def _layer(inputs: int, outputs: int, stride: int = 1, size: int = 3, reach: int = 1) -> nn.Sequential:
    spread = (1, reach) if reach > 1 else (1, 1)
    padding = tuple((size - 1) // 2 * step for step in spread)
    convolution = nn.Conv2d(inputs, outputs, size, stride, padding, spread, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class _Residual(nn.Module):
    def __init__(self, *layers: nn.Module) -> None:
        super().__init__()
        self.layers = nn.Sequential(*layers)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.layers(x)


def _scaled(pixels: Tensor) -> Tensor:
    return (pixels.permute(0, 3, 1, 2).float() - 128) / 64


class Finder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(
            _layer(3, 32, 4, 6), _layer(32, 32), _layer(32, 64, 2), _Residual(_layer(64, 64))
        )
        self.middle = nn.Sequential(_layer(64, 96, 2), _Residual(_layer(96, 96)))
        self.coarse = nn.Sequential(
            _layer(96, 96, 2), _Residual(_layer(96, 96, reach=2)), _Residual(_layer(96, 96, reach=3))
        )
        self.merge = _layer(96, 64)
        self.head = nn.Sequential(_layer(64, 64), _layer(64, 64, size=1), nn.Conv2d(64, 2 * _OUTPUTS, 1))
        nn.init.zeros_(self.head[-1].bias)
        self.head[-1].bias.data[::_OUTPUTS] = -3

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Batch x groups x ... x rows x columns: logits of presence and of kind, and distances in pixels."""
        fine = self.fine(_scaled(pixels))
        middle = self.middle(fine)
        middle = self.merge(middle + functional.interpolate(self.coarse(middle), scale_factor=2))
        out = self.head(fine + functional.interpolate(middle, scale_factor=2)).float()
        groups = torch.stack(out.split(_OUTPUTS, 1), 1)
        return groups[:, :, :1], groups[:, :, 1:-4], 2 * STRIDE * groups[:, :, -4:].clamp(max=5).exp()

    def answer(self, pixels: Tensor) -> Tensor:
        present, kinds, sides = self(pixels)
        return torch.cat([present.sigmoid(), kinds.softmax(2), sides], 2)

    def loss(self, pixels: Tensor, wanted: Tensor) -> Tensor:
        present, kinds, sides = self(pixels)
        wanted = wanted.float()
        kind, weight, box_weight = wanted[:, :, 0].long(), wanted[:, :, 1], wanted[:, :, 2]
        core, inside = kind > 0, box_weight > 0
        finding = functional.binary_cross_entropy_with_logits(
            present[:, :, 0], core.float(), weight, reduction="sum"
        )
        naming = functional.cross_entropy(kinds.movedim(2, -1)[core], kind[core] - 1, reduction="none")
        fit = _overlap(sides.movedim(2, -1)[inside], wanted[:, :, 3:].movedim(2, -1)[inside].clamp(min=0.5))
        total = finding + 1.2 * (naming * weight[core]).sum() + 6 * ((1 - fit) * box_weight[inside]).sum()
        return total / (120 * len(pixels))


def _overlap(sides: Tensor, others: Tensor) -> Tensor:
    """Intersection over union of boxes around the same points."""

    def area(part: Tensor) -> Tensor:
        return (part[:, 0] + part[:, 2]) * (part[:, 1] + part[:, 3])

    shared = area(torch.minimum(sides, others))
    return shared / (area(sides) + area(others) - shared)


class Spotter(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(_layer(3, 32, 4, 6), _layer(32, 32, 2), _Residual(_layer(32, 32)))
        self.coarse = nn.Sequential(
            _layer(32, 48, 2),
            _Residual(_layer(48, 48)),
            _Residual(_layer(48, 48, reach=2)),
            _layer(48, 32, size=1),
        )
        self.head = nn.Sequential(_layer(32, 32, size=1), nn.Conv2d(32, 1, 3, padding=1))
        self.head[-1].bias.data[:] = -2

    def forward(self, pixels: Tensor) -> Tensor:
        """Batch x rows x columns of logits."""
        fine = self.fine(_scaled(pixels))
        return self.head(fine + functional.interpolate(self.coarse(fine), scale_factor=2)).float()[:, 0]

    def answer(self, pixels: Tensor) -> Tensor:
        return self(pixels).sigmoid()

    def loss(self, pixels: Tensor, wanted: Tensor) -> Tensor:
        """A miss costs more than a false alarm, and a cell that text only grazes is neither."""
        text = wanted > 0.3
        weight = torch.where(text, 3.0, (wanted == 0).float())
        return 10 * functional.binary_cross_entropy_with_logits(self(pixels), text.float(), weight)


class Namer(nn.Module):
    def __init__(self, names: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            _layer(3, 32, 2, 4),
            _layer(32, 32),
            _layer(32, 64, 2),
            _Residual(_layer(64, 64), _layer(64, 64)),
            _layer(64, 128, 2),
            _Residual(_layer(128, 128)),
            _layer(128, 192, 2, 2),
            nn.Flatten(),
            nn.Linear(4 * 192, names),
        )

    def forward(self, pixels: Tensor) -> Tensor:
        return self.layers(_scaled(pixels)).float()

    def answer(self, pixels: Tensor) -> Tensor:
        return self(pixels).softmax(1)

    def loss(self, pixels: Tensor, wanted: Tensor) -> Tensor:
        return functional.cross_entropy(self(pixels), wanted, label_smoothing=0.05)
