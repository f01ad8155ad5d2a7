"""An experiment's rows and splits, as gradsweep prints them, so that both sides learn the same thing."""

import csv
import gzip
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np


class Split(NamedTuple):
    x: np.ndarray  # [folds, rows, features]; a category is the number of its one-hot input
    y: np.ndarray  # [folds, rows, outputs], one-hot for classes


def read_splits(binary: str, experiment: Path, data: dict, classes: bool, dtype: type) -> dict[str, Split]:
    """`train` and, if it has rows, `val`. Of a stream, `train` is the sample that metrics use."""
    folds = []
    for fold in range(data.get("folds", 1)):
        split, x, y = (
            _idx_rows(experiment.parent, data) if "target_path" in data else _rows(binary, experiment, data, fold)
        )
        if "categorical" in data:
            x = _levels(x, data)
        else:
            x = _scaled(x, split == "train", data.get("scale", "standard" if "path" in data else 1)).astype(dtype)
        y = (y == np.unique(y) if classes else y).astype(dtype)
        folds.append({str(name): (x[split == name], y[split == name]) for name in np.unique(split)})
    if len({len(fold["train"][0]) for fold in folds}) > 1:
        raise ValueError("the peer needs folds of one size")
    return {name: Split(*map(np.stack, zip(*(fold[name] for fold in folds), strict=True))) for name in folds[0]}


def _rows(binary: str, experiment: Path, data: dict, fold: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    command = [binary, "data", str(experiment), "--quiet", *(["--set", f"data.fold={fold}"] if "folds" in data else [])]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    table = np.array(list(csv.reader(printed.splitlines()[1:])))
    targets = len(data["formula"]) if isinstance(data.get("formula"), list) else 1
    return table[:, 0], table[:, 1:-targets].astype(float), table[:, -targets:]


def _idx_rows(folder: Path, data: dict) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Images are too many to print."""
    if data.get("validation") != 0:
        raise ValueError("the peer trains on all images: set data.validation = 0")
    y = np.frombuffer(gzip.decompress((folder / data["target_path"]).read_bytes()), np.uint8, offset=8)
    x = np.frombuffer(gzip.decompress((folder / data["path"]).read_bytes()), np.uint8, offset=16)
    return np.full(len(y), "train"), x.reshape(len(y), -1), y[:, None]


def _levels(x: np.ndarray, data: dict) -> np.ndarray:
    if len(data["categorical"]) != x.shape[1]:
        raise ValueError("the peer takes categories or numbers, not both")
    levels = np.stack([np.unique(column, return_inverse=True)[1] for column in x.T], axis=1)
    counts = levels.max(axis=0) + 1
    return (levels + np.cumsum(counts) - counts).astype(np.int32)


def _scaled(x: np.ndarray, trains: np.ndarray, scale: str | float) -> np.ndarray:
    if scale != "standard":
        return x / float(scale)
    spread = x[trains].std(axis=0)
    return (x - x[trains].mean(axis=0)) / np.where(spread > 0, spread, 1)
