"""DFG at the published size against a PyTorch transcription with the same weights.

    python -m experiments.benchmarks.dfg --batch 4

It needs no video decoder, and both sides use a GPU if they find one. About two minutes a round and
10 GB on two cores.
"""

import gc
from collections.abc import Callable

import jax
import numpy as np
import pandas as pd
import torch
from absl import flags
from flax import nnx

from experiments.benchmarks.timing import race
from experiments.common import SMOKE, Experiment, run
from experiments.reference.dfg import DFG
from gazejax.camera import Camera
from gazejax.metrics import maps
from gazejax.models.future.dfg import DESIGNS, DeepFutureGaze, Seen
from gazejax.networks.weights import Trained, weights_of
from gazejax.training import steps
from gazejax.training.recipe import Batch
from gazejax.training.recipes import configure, recipe_of

BATCH = flags.DEFINE_integer("batch", 4, "Clips in a step.")
TASKS = ("inference", "G and D step", "GP step")


def ours(task: str, trained: Trained, batch: Batch) -> Callable[[], object]:
    config, network = trained.config, trained.network
    if task == "inference":
        seen = Seen.of(batch.inputs["picture"][:, 0], Camera(640, 480), fps=30)
        return lambda: DeepFutureGaze(trained).look_ahead(seen)
    stage, mesh = (
        recipe_of("dfg").stages(config)[TASKS.index(task) - 1],
        steps.device_mesh(config.batch),
    )
    step = steps.compile_step(network, stage, config, mesh)
    weights = jax.tree.map(np.array, weights_of(network))
    state = list(
        steps.on_every_device((weights, steps.first_moments(network, stage, config)), mesh)
    )

    def work() -> None:
        *state[:], _ = jax.block_until_ready(
            step(state[0], state[1], steps.shared_out(batch, mesh))
        )

    return work


def theirs(task: str, trained: Trained, batch: Batch, channels_last: bool) -> Callable[[], object]:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    peer = DFG(trained.config.width).to(device)
    peer.copy_from(jax.device_get(weights_of(trained.network)))
    real = (
        torch.tensor(batch.inputs["picture"] / 127.5 - 1, dtype=torch.float32, device=device)
        .movedim(-1, 1)
        .contiguous()
    )
    target = torch.tensor(
        np.array(maps.gaussian(batch.gaze_xy, np.array([50 / 640, 50 / 480]), 64)), device=device
    )
    for weight in (weight for weight in peer.parameters() if weight.ndim == 5 and channels_last):
        weight.data = weight.data.contiguous(memory_format=torch.channels_last_3d)
    return {
        "inference": lambda: peer(real[:, :, 0]).exp().cpu(),
        "G and D step": lambda: peer.adversarial_step(real),
        "GP step": lambda: peer.gaze_step(real[:, :, 0], target),
    }[task]


def main(experiment: Experiment) -> None:
    rng, size = np.random.default_rng(0), 1 if SMOKE.value else BATCH.value
    ones = np.ones((size, 32), np.float32)
    pictures = rng.integers(0, 256, (size, 32, 64, 64, 3), np.uint8)
    batch = Batch(
        {"picture": pictures}, rng.random((size, 32, 2), np.float32), ones, ones, ones, ones
    )
    configs = {
        precision: configure(
            "dfg", "paper", batch=size, precision=precision, width=4 if SMOKE.value else None
        )
        for precision in ("float32", "bfloat16")[: 1 if SMOKE.value else 2]
    }
    network = DESIGNS["dfg"].network(configs["float32"], nnx.Rngs(0))
    network.eval()  # type: ignore[attr-defined]
    rows = {}
    for task in TASKS[: 1 if SMOKE.value else 3]:
        full = Trained(configs["float32"], network)
        contenders = {
            "PyTorch": theirs(task, full, batch, False),
            "PyTorch channels last": theirs(task, full, batch, True),
        }
        contenders |= {
            name: ours(task, Trained(config, network), batch) for name, config in configs.items()
        }
        seconds = race(contenders, in_a_loop=True)
        best = min(seconds["PyTorch"], seconds["PyTorch channels last"])
        rows[task] = {f"{name} (s)": took for name, took in seconds.items()}
        rows[task]["float32 × PyTorch"] = seconds["PyTorch"] / seconds["float32"]
        rows[task] |= {f"{name} × best PyTorch": best / seconds[name] for name in configs}
        del contenders
        gc.collect()
    caption = f"A batch of {size} on {jax.devices()[0].device_kind}. PyTorch runs in float32."
    experiment.report(pd.DataFrame(rows).T.rename_axis("task"), caption)


if __name__ == "__main__":
    run(main)
