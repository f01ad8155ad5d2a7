"""Reads the part of the experiment format that the benchmark files use, and refuses the rest."""

import itertools
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rows import Split, read_splits

KNOWN = {
    "data": "x y generator formula rows inputs noise distribution range points categorical"
    " path target target_path task scale validation folds",
    "model": "hidden activation output bias init init_range norm residual",
    "train": "loss optimizer learning_rate momentum epochs steps epoch_steps schedule batch_size patience precision seeds",
    "sweep": "train",
    "output": "curve_points record report",
}


class Runs(NamedTuple):
    """Each array's first axis is the runs."""

    rates: np.ndarray
    seeds: np.ndarray
    folds: np.ndarray
    weights: list[np.ndarray]  # per layer, [runs, inputs, outputs]


@dataclass(frozen=True)
class Workload:
    splits: dict[str, Split]
    stream: str | None  # the target's formula, on normal inputs
    categorical: bool
    runs: Runs
    bias: bool
    activation: str
    output: str  # "softmax" trains on cross-entropy, the others on mse
    norm: str | None
    residual: bool
    optimizer: str
    momentum: float
    schedule: str | None
    epochs: int
    epoch_steps: int | None
    batch: int
    patience: int | None
    curve: list[int]  # its epochs
    sharpness: bool

    @property
    def rows(self) -> int:
        return self.splits["train"].x.shape[1]


def load(binary: str, path: Path) -> Workload:
    spec = tomllib.loads(path.read_text())
    data, model, train, output = spec["data"], spec["model"], spec["train"], spec.get("output", {})
    dtype = np.float32 if train["precision"] == "f32" else np.float64
    splits = read_splits(binary, path, data, classes=model["output"] == "softmax", dtype=dtype)
    x, y = splits["train"]
    inputs = int(x.max()) + 1 if "categorical" in data else x.shape[2]
    epochs = train["steps"] // train["epoch_steps"] if "steps" in train else train["epochs"]
    workload = Workload(
        splits=splits,
        stream=data["formula"] if data.get("rows") == "stream" else None,
        categorical="categorical" in data,
        runs=_runs(spec, [inputs, *model.get("hidden", []), y.shape[2]], dtype),
        bias=model.get("bias", True),
        activation=model.get("activation", "relu"),
        output=model["output"],
        norm=model.get("norm"),
        residual=model.get("residual", False),
        optimizer=train["optimizer"],
        momentum=train.get("momentum", 0.95 if train["optimizer"] == "muon" else 0),
        schedule=train.get("schedule"),
        epochs=epochs,
        epoch_steps=train.get("epoch_steps"),
        batch=x.shape[1] if train["batch_size"] == "full" else min(train["batch_size"], x.shape[1]),
        patience=train.get("patience"),
        curve=_curve_epochs(output.get("curve_points", "auto"), epochs),
        sharpness="sharpness" in output.get("record", []),
    )
    if lacking := _lacking(spec, workload):
        raise ValueError(f"the peer does not implement {', '.join(lacking)}")
    return workload


def _lacking(spec: dict, w: Workload) -> list[str]:
    data, train, classes = spec["data"], spec["train"], w.output == "softmax"
    limits = {
        "this loss": train["loss"] != ("cross_entropy" if classes else "mse"),
        "this init": spec["model"].get("init", "glorot_uniform") not in ("glorot_uniform", "uniform"),
        "this axis": any(axis != "learning_rate" for axis in spec.get("sweep", {}).get("train", {})),
        "this record": any(column != "sharpness" for column in spec.get("output", {}).get("record", [])),
        "scaled targets": "path" in data and not classes,
        "this stream": w.stream and (classes or data.keys() & {"distribution", "noise", "scale"}),
        "a short epoch": w.epoch_steps and train.get("steps", 0) % w.epoch_steps,
        "these batches under epoch_steps": w.epoch_steps and not w.stream and (w.rows % w.batch or w.rows == w.batch),
        "this schedule": w.schedule and not (w.epoch_steps and w.schedule.startswith("=")),
        "batch norm on a last batch of one": w.norm == "batch" and w.rows % w.batch == 1,
        "curves under patience": w.curve and w.patience,
        "the curves of two classes": w.curve and classes and w.splits["train"].y.shape[2] == 2,
    }
    unknown = [f"{name}.{key}" for name, keys in KNOWN.items() for key in spec.get(name, {}) if key not in keys.split()]
    return unknown + [name for name, is_hit in limits.items() if is_hit]


def _runs(spec: dict, sizes: list[int], dtype: type) -> Runs:
    train = spec["train"]
    axis = spec["sweep"]["train"]["learning_rate"] if "sweep" in spec else None
    rates = np.geomspace(axis["log"][0], axis["log"][1], axis["count"]) if axis else np.array([train["learning_rate"]])
    fold, seed, rate = np.indices((spec["data"].get("folds", 1), train.get("seeds", 1), len(rates))).reshape(3, -1)
    if "patience" in train:
        # A chunk trains until its last run stops, and runs of one rate stop at about the same epoch.
        order = np.lexsort((rate, fold))
        fold, seed, rate = fold[order], seed[order], rate[order]
    rng = np.random.default_rng(0)
    weights: list[np.ndarray] = []
    for inputs, outputs in itertools.pairwise(sizes):
        limit = np.sqrt(6 / (inputs + outputs))
        low, high = spec["model"].get("init_range", (-limit, limit))
        weights.append(rng.uniform(low, high, (seed.max() + 1, inputs, outputs)).astype(dtype)[seed])
    return Runs(rates[rate].astype(dtype), seed, fold, weights)


def _curve_epochs(points: str | int, epochs: int) -> list[int]:
    if points == 0:
        return []
    if isinstance(points, int):
        return sorted({point * epochs // (points - 1) for point in range(points)})
    auto = [*range(101), *(round(10 ** (step / 50)) for step in range(101, 481))]
    return [epoch for epoch in (auto if points == "auto" else range(epochs)) if epoch < epochs] + [epochs]
