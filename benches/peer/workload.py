"""Reads the part of the experiment format that the benchmark files use."""

import gzip
import itertools
import tomllib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

KNOWN = {
    "data": "x y generator rows inputs path target target_path task scale validation",
    "model": "hidden activation output bias init init_range",
    "train": "loss optimizer momentum epochs batch_size precision seeds",
}


@dataclass(frozen=True)
class Workload:
    x: np.ndarray  # [rows, inputs]
    y: np.ndarray  # [rows, outputs], one-hot for classes
    rates: np.ndarray  # [runs]
    seeds: np.ndarray  # [runs]
    weights: list[np.ndarray]  # per layer, [runs, inputs, outputs]
    bias: bool
    activation: str
    output: str  # "softmax" trains on cross-entropy, the others on mse
    optimizer: str
    momentum: float
    epochs: int
    batch: int


def load(path: Path) -> Workload:
    spec = tomllib.loads(path.read_text())
    model, train = spec["model"], spec["train"]
    unknown = [key for section, keys in KNOWN.items() for key in spec[section] if key not in keys.split()]
    loss = "cross_entropy" if model["output"] == "softmax" else "mse"
    if unknown or train["optimizer"] not in ("sgd", "adam", "rmsprop", "adagrad") or train["loss"] != loss:
        raise ValueError(f"the peer does not implement {unknown or 'this optimizer or loss'}")
    if spec["data"].get("validation", "path" in spec["data"]):
        raise ValueError("the peer trains on all rows: set data.validation = 0")
    dtype = np.float32 if train["precision"] == "f32" else np.float64
    x, y = _data(spec["data"], path.parent, classes=model["output"] == "softmax")
    axis = spec["sweep"]["train"]["learning_rate"]
    seeds = train.get("seeds", 1)
    sizes = [x.shape[1], *model.get("hidden", []), y.shape[1]]
    rng = np.random.default_rng(0)
    weights = []
    for inputs, outputs in itertools.pairwise(sizes):
        limit = np.sqrt(6 / (inputs + outputs))
        low, high = model.get("init_range", (-limit, limit))
        per_seed = rng.uniform(low, high, (seeds, inputs, outputs))
        weights.append(np.repeat(per_seed, axis["count"], axis=0).astype(dtype))
    return Workload(
        x=np.ascontiguousarray(x, dtype),
        y=np.ascontiguousarray(y, dtype),
        rates=np.tile(np.geomspace(axis["log"][0], axis["log"][1], axis["count"]), seeds).astype(dtype),
        seeds=np.repeat(np.arange(seeds), axis["count"]),
        weights=weights,
        bias=model.get("bias", True),
        activation=model.get("activation", "relu"),
        output=model["output"],
        optimizer=train["optimizer"],
        momentum=train.get("momentum", 0),
        epochs=train["epochs"],
        batch=len(x) if train["batch_size"] == "full" else train["batch_size"],
    )


def _data(data: dict, folder: Path, classes: bool) -> tuple[np.ndarray, np.ndarray]:
    if "x" in data:
        x, y = np.array(data["x"], float), np.array(data["y"], float)
    elif "generator" in data:
        rng = np.random.default_rng(1)
        x, y = rng.normal(size=(data["rows"], data["inputs"])), rng.normal(size=data["rows"])
    elif "target_path" in data:
        y = _idx(folder / data["target_path"], header=8)
        x = _idx(folder / data["path"], header=16).reshape(len(y), -1)
    else:
        table = pd.read_csv(folder / data["path"])
        y = table.pop(data["target"]).to_numpy()
        x = table.to_numpy(float)
    scale = data.get("scale", 1)
    if scale == "standard":
        spread = x.std(axis=0)
        x = (x - x.mean(axis=0)) / np.where(spread > 0, spread, 1)
    else:
        x = x / scale
    return x, (y[:, None] == np.unique(y)) if classes else y.reshape(len(x), -1)


def _idx(path: Path, header: int) -> np.ndarray:
    return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=header)
