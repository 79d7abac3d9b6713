"""One round of training. It starts from the last weights, and can be stopped and taken up again."""

import time
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from training import captions, examples, targets
from training.crops import NAMES
from training.networks import Finder, Namer, Spotter

_BATCH = {"finder": 3, "namer": 128, "spotter": 4}
_SAVE_EVERY, _WARM_UP = 500, 100
_HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()
"""Elsewhere it is emulated, at a tenth of the speed."""


def restored(folder: Path, network: str) -> tuple[Any, dict[str, Any]]:
    """The network with its last weights, and all else that was saved with them."""
    model = Namer(len(NAMES)) if network == "namer" else Finder() if network == "finder" else Spotter()
    path = folder / f"{network}.pt"
    saved = torch.load(path) if path.exists() else {}
    if saved:
        model.load_state_dict(saved["weights"])
    return model.to(memory_format=torch.channels_last), saved


def fit(folder: Path, network: str, steps: int, seed: int, rate: float) -> None:
    torch.manual_seed(seed)
    model, saved = restored(folder, network)
    images, answers = examples.load(folder, network)
    optimisers, flats = _optimisers(model)
    plan = [steps, seed, rate]
    first = saved["step"] if saved.get("plan") == plan else 0
    for optimiser, state in zip(optimisers, saved["optimisers"], strict=True) if first else ():
        optimiser.load_state_dict(state)
    losses, start = [], time.process_time()
    for step in range(first, steps):
        pixels, wanted = _batch(network, images, answers, np.random.default_rng([seed, step]))
        with torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BFLOAT16):
            loss = model.loss(torch.from_numpy(pixels), torch.from_numpy(wanted))
        model.zero_grad()
        loss.backward()
        for flat, kernel in flats:
            flat.grad = _flat(kernel.grad)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min((step + 1) / _WARM_UP, 1, 1.6 * (1 - step / steps))
            optimiser.step()
        losses.append(loss.item())
        if (step + 1) % _SAVE_EVERY == 0 or step + 1 == steps:
            states = [optimiser.state_dict() for optimiser in optimisers]
            state = {"format": 1, "plan": plan, "step": step + 1, "optimisers": states}
            torch.save(state | {"weights": model.state_dict()}, folder / f"{network}.new")
            (folder / f"{network}.new").replace(folder / f"{network}.pt")
            seconds = time.process_time() - start
            print(f"{network} step {step + 1}: loss {np.mean(losses):.3f}, {seconds:.0f} s", flush=True)
            losses.clear()


def _optimisers(model: Any) -> tuple[list[Any], list[tuple[Any, Any]]]:
    """Muon learns in fewer steps than Adam, but takes only matrices: it gets a flat view of each kernel."""
    *kernels, last = (item for item in model.parameters() if item.ndim > 1)
    rest = [last, *(item for item in model.parameters() if item.ndim == 1)]
    views = [_flat(kernel.detach()) for kernel in kernels]
    muon = torch.optim.Muon(views, weight_decay=0.05, momentum=0.9, adjust_lr_fn="match_rms_adamw")
    adam = torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0, fused=True)
    return [muon, adam], list(zip(views, kernels, strict=True))


def _flat(kernel: Any) -> Any:
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)


def _batch(
    network: str, images: NDArray[Any], answers: NDArray[Any], chance: np.random.Generator
) -> tuple[NDArray[Any], NDArray[Any]]:
    if network == "namer":
        picked = chance.integers(len(images), size=_BATCH[network])
        return _varied(images[picked], chance), answers[picked]
    fours = chance.integers(len(images), size=(_BATCH[network], 4))
    view = targets.view if network == "finder" else captions.view
    views = [view(_varied(images[four], chance), answers[four], chance) for four in fours]
    return np.stack([image for image, _ in views]), np.stack([wanted for _, wanted in views])


def _varied(images: NDArray[Any], chance: np.random.Generator) -> NDArray[Any]:
    """Other colours, contrast and sharpness, so that an example is never seen twice."""
    for image in images:
        pick, gain, lift = chance.random(3)
        mix = np.eye(3)[chance.permutation(3) if pick < 0.35 else slice(None)]
        mix = (mix + 0.3 * lift * (1 / 3 - mix)) * (0.6 + 0.6 * gain)
        offset = np.full((3, 1), (1 - gain) * 60 * lift - 10)
        image[:] = cv2.transform(image, np.hstack([-mix, 255 - offset] if pick < 0.1 else [mix, offset]))
        if pick > 0.88:
            image[:] = cv2.GaussianBlur(image, (3, 3), 0.4 + gain / 2)
    return images
