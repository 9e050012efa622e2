"""The training loop of the three learners that use the network."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch

from callbench.analysis.learning.checkpoints import Checkpoint, fingerprint
from callbench.analysis.learning.classifier import Classifier
from callbench.analysis.learning.clips import Clips, spectrogram, usual_length_s
from callbench.analysis.learning.dataset import Dataset, by_talker
from callbench.analysis.learning.network import Weights, initial_weights
from callbench.analysis.learning.settings import Settings
from callbench.analysis.learning.tasks import Task, Trainee
from callbench.analysis.learning.threads import side_by_side
from callbench.core.progress import Tracker
from callbench.core.seeds import derive_seed, generator

STEPS_PER_EXAMPLE = 1.5
MAX_DEFAULT_STEPS = 3000
FEWEST_BRIEF_STEPS = 40

_RECIPE = 1
"""Raise it with any change to what training computes, so that no older checkpoint is used."""
_PROBES = 64
_MAX_GRADIENT_NORM = 2.0


def fit_classifier(
    name: str,
    gradient_of: Callable[[Task], Weights],
    source: Dataset,
    settings: Settings,
    track: Tracker,
) -> tuple[Classifier, Settings]:
    """Adam on the mean gradient of a few talkers' tasks. Fills in settings that follow the data."""
    order = generator(settings.seed, "probes").permutation(len(source.examples))
    probes = [source.examples[index] for index in order[:_PROBES]]
    clip_s, steps = settings.clip_s or usual_length_s(probes), _steps(source, settings)
    settings = replace(settings, clip_s=clip_s, steps=steps)
    clips = Clips(clip_s)
    mean = np.mean([spectrogram(clips.all(probe)[0]).mean(axis=0) for probe in probes], axis=0)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    seed = derive_seed(settings.seed, "weights")
    start = initial_weights(settings.width, len(source.classes), seed)
    weights = {layer: weight.to(device) for layer, weight in start.items()}
    trainee = Trainee(Classifier.of(weights, mean, clips), settings, precision(device, settings))
    adam = torch.optim.Adam(weights.values(), weight_decay=settings.l2)
    key = fingerprint(source.examples, _RECIPE, source.classes, settings.of_training())
    path = source.cache and source.cache / "checkpoints" / f"{name}-{key}.safetensors"
    checkpoint = Checkpoint(path, weights, adam)
    done = checkpoint.restore()
    talkers = list(by_talker(source.examples).values())

    def task_gradient(talker: int, rng: np.random.Generator) -> Weights:
        return gradient_of(Task(trainee, talkers[talker], rng))

    with side_by_side(settings.tasks_per_step) as pool:
        for step in track(range(done, steps), f"Training {name}", steps - done):
            rng = generator(settings.seed, "step", step)
            chosen = rng.permutation(len(talkers))[: settings.tasks_per_step]
            gradients = list(pool.map(task_gradient, chosen, rng.spawn(len(chosen))))
            for layer, weight in weights.items():
                weight.grad = torch.stack([gradient[layer] for gradient in gradients]).mean(dim=0)
            torch.nn.utils.clip_grad_norm_(weights.values(), _MAX_GRADIENT_NORM)
            adam.param_groups[0]["lr"] = settings.outer_rate * _schedule((step + 0.5) / steps)
            adam.step()
            checkpoint.keep(last=step + 1 == steps)
    trained = {layer: weight.detach().cpu() for layer, weight in weights.items()}
    return Classifier.of(trained, mean, clips), settings


def precision(device: str, settings: Settings) -> torch.dtype:
    """First-order training convolves in bfloat16 on a CPU that has instructions for it."""
    has = torch.cpu.get_capabilities() if hasattr(torch.cpu, "get_capabilities") else {}
    halved = device == "cpu" and has.get("avx512_bf16") and not settings.second_order
    return torch.bfloat16 if halved else torch.float32


def _steps(source: Dataset, settings: Settings) -> int:
    full = settings.steps or min(MAX_DEFAULT_STEPS, round(STEPS_PER_EXAMPLE * len(source.examples)))
    return max(round(full * settings.effort), min(full, FEWEST_BRIEF_STEPS))


def _schedule(progress: float) -> float:
    """Up over the first tenth of training, then down to nothing."""
    return min(progress / 0.1, (1 - progress) / 0.9)
