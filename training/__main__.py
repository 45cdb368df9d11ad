"""Train a network on depth that is rendered as it goes, and export it. Run it again to resume.

python -m training pose --motions CMU_FOLDER --minutes 120
"""

import argparse
import copy
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from humotion_ros.depth.views import PersonView
from humotion_ros.formats.atomic import replacing
from training import bodies, poses, samples
from training.networks import JOINTS, Batch, Detector, PoseNetwork
from training.optimiser import optimisers
from training.scenes import Stage

WEIGHTS = Path(__file__).parents[1] / "humotion_ros" / "weights"
STATES = Path(__file__).parent / "states"
"""The shipped networks before export folded their normalisation away, to train further from."""


class Rendered(IterableDataset):
    def __init__(self, network: str, run: Path, seed: int) -> None:
        self.stream = samples.pose_pairs if network == "pose" else samples.scene_examples
        self.run, self.seed = run, seed

    def __iter__(self) -> Iterator[object]:
        worker = get_worker_info()
        return self.stream(Stage(self.run, np.random.default_rng([self.seed, worker.id if worker else 0])))


def with_own_hints(pairs: Iterator[tuple[Batch, Batch]]) -> Iterator[Batch]:
    """Half of each batch is new. The other half follows an earlier batch, hinted by the network's answers to it."""
    waiting: deque[Batch] = deque()
    for first, second in pairs:
        earlier = [waiting.popleft()] if len(waiting) > 30 else []
        batch = {name: torch.cat([part[name] for part in (first, *earlier)]) for name in first}
        yield batch
        for i, estimate in enumerate(batch["estimate"][: len(first["hint"])].cpu().numpy()):
            old, new = (PersonView(b["turn"][i].numpy(), 2 / float(b["context"][i, 1])) for b in (first, second))
            second["hint"][i] = torch.from_numpy(new.encode(old.decode(estimate)))
        waiting.append(second)


def export(network: torch.nn.Module, path: Path) -> None:
    if isinstance(network, PoseNetwork):
        inputs = {"image": (1, 4, 96, 96), "hint": (1, JOINTS, 3), "context": (1, 2)}
        outputs, free = ["points", "error", "seen", "present"], None
    else:
        inputs, outputs = {"image": (1, 4, 96, 128)}, ["cells", "upright"]
        free = {name: {2: f"{name}_height", 3: f"{name}_width"} for name in ("image", "cells")}
    with replacing(path) as draft:
        example = tuple(torch.zeros(shape) for shape in inputs.values())
        names = {"input_names": list(inputs), "output_names": outputs}
        torch.onnx.export(
            network.cpu().eval(), example, draft, dynamic_axes=free, opset_version=17, dynamo=False, **names
        )


def save_state(network: torch.nn.Module, path: Path) -> None:
    state = {name: value.cpu().numpy() for name, value in network.state_dict().items()}
    with replacing(path) as draft:
        np.savez_compressed(draft, **{name: v.astype(np.float16) if v.ndim > 1 else v for name, v in state.items()})


def prepare(run: Path, motions: Path) -> None:
    steps = {"poses": lambda: poses.build(motions), "bodies": lambda: bodies.build(600, np.random.default_rng(0))}
    for name, build in steps.items():
        if not (run / f"{name}.npz").exists():
            print(f"Preparing {name}", flush=True)
            with replacing(run / f"{name}.npz") as draft:
                np.savez(draft, allow_pickle=False, **build())


def main() -> None:
    gpu = torch.cuda.is_available()
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("network", choices=["pose", "detector"])
    parser.add_argument("--motions", type=Path, required=True, help="a folder of CMU .asf and .amc files")
    parser.add_argument("--minutes", type=float, default=120, help="in all; the rate falls to zero by then")
    parser.add_argument("--run", type=Path, default=Path(__file__).parent / "runs", help="for checkpoints")
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    parser.add_argument("--from-shipped", action="store_true", help="start from the shipped weights, not from noise")
    parser.add_argument("--rate", type=float, default=4e-3)
    parser.add_argument("--batch", type=int, default=256 if gpu else 64)
    parser.add_argument("--workers", type=int, default=torch.get_num_threads() - 1 if gpu else 0, help="to render")
    options = parser.parse_args()
    prepare(options.run, options.motions)

    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    device, posing = torch.device("cuda" if gpu else "cpu"), options.network == "pose"
    network = (PoseNetwork() if posing else Detector()).to(device, memory_format=torch.channels_last)
    steppers, checkpoint, seconds, seen = optimisers(network), options.run / f"{options.network}.pt", 0.0, 0
    if checkpoint.exists():
        stored = torch.load(checkpoint, device, weights_only=True)
        seconds, seen = stored["seconds"], stored["seen"]
        for holder, state in zip([network, *steppers], stored["states"], strict=True):
            holder.load_state_dict(state)
    elif options.from_shipped:
        with np.load(STATES / f"{options.network}.npz") as shipped:
            network.load_state_dict({name: torch.from_numpy(values) for name, values in shipped.items()})
        seen = 1  # any other seed than the first run's, whose scenes it has seen

    data = Rendered(options.network, options.run, seen)
    loader = iter(DataLoader(data, options.batch // (1 + posing), num_workers=options.workers))
    start, saved, history = time.monotonic() - seconds, seconds, []
    for batch in with_own_hints(loader) if posing else loader:
        seconds, seen = time.monotonic() - start, seen + len(batch["image"])
        left = 1 - seconds / (60 * options.minutes)
        batch.update({name: value.to(device) for name, value in batch.items()})
        batch["image"] = batch["image"].contiguous(memory_format=torch.channels_last)
        losses = network.losses(batch)
        network.zero_grad()
        torch.stack([value for name, value in losses.items() if not name.startswith("_")]).sum().backward()
        if torch.nn.utils.clip_grad_norm_(network.parameters(), 5).isfinite():
            for stepper in steppers:
                stepper.param_groups[0]["lr"] = options.rate * max(min(seen / 4000, left / 0.8, 1), 0)
                stepper.step()
            history.append({name: value.item() for name, value in losses.items()})
        if seconds - saved > 120 or left <= 0:
            means = " ".join(f"{name} {np.mean([h[name] for h in history]):.3f}" for name in losses)
            print(f"{seconds / 60:.0f} min, {seen} examples: {means}", flush=True)
            with replacing(checkpoint) as draft:
                states = [holder.state_dict() for holder in (network, *steppers)]
                torch.save({"seconds": seconds, "seen": seen, "states": states}, draft)
            export(copy.deepcopy(network), options.out / f"{options.network}.onnx")
            saved, history = seconds, []
        if left <= 0:
            break
    if options.out == WEIGHTS:
        save_state(network, STATES / f"{options.network}.npz")


if __name__ == "__main__":
    main()
