"""Checks that exported models give `gradsweep predict`'s numbers in onnxruntime and from their safetensors weights.

Usage: python check_exports.py PATH_TO_GRADSWEEP
Needs numpy, onnxruntime and safetensors.
"""

import csv
import json
import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from harness import gradsweep, run_checks
from numpy.typing import NDArray
from safetensors import safe_open

Array = NDArray[np.float64]
Row = dict[str, str]

PENGUINS = Path(__file__).resolve().parents[2] / "experiments" / "data" / "penguins.csv"
TOLERANCES = {"f32": 1e-4, "f64": 1e-10}


def sigmoid(z: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(z / 2))


def softmax(z: Array) -> Array:
    powers = np.exp(z - z.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))


# As PyTorch's documentation defines them.
ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "linear": lambda z: z,
    "sigmoid": sigmoid,
    "tanh": np.tanh,
    "relu": lambda z: np.maximum(z, 0),
    "leaky_relu": lambda z: np.where(z > 0, z, 0.01 * z),
    "elu": lambda z: np.where(z > 0, z, np.expm1(np.minimum(z, 0))),
    "silu": lambda z: z * sigmoid(z),
    "gelu_tanh": lambda z: 0.5 * z * (1 + np.tanh(math.sqrt(2 / math.pi) * (z + 0.044715 * z**3))),
    "softplus": lambda z: np.logaddexp(z, 0),
}


@dataclass(frozen=True)
class Case:
    name: str
    precision: str
    activation: str = "tanh"
    data: str = 'target = "species"\ncategorical = ["year"]'
    model: str = ""

    def experiment(self) -> str:
        return (
            f"[data]\npath = {json.dumps(str(PENGUINS))}\n{self.data}\n"
            f'[model]\nhidden = [8, 5]\nactivation = "{self.activation}"\n{self.model}\n'
            f'[train]\nepochs = 3\nprecision = "{self.precision}"\n'
            "[output]\nreport = false\n"
        )


def cases() -> Iterator[Case]:
    for precision in TOLERANCES:
        for activation in ACTIVATIONS:
            yield Case(activation, precision, activation)
        yield Case("two classes", precision, data='target = "sex"')
        yield Case("no bias", precision, model="bias = false")
        yield Case("regression", precision, data='target = "body_mass_g"\nscale = "minmax"')
        yield Case("two targets", precision, data='target = ["bill_length_mm", "bill_depth_mm"]')


def new_rows() -> list[Row]:
    """The training file, whose gaps are `NA` or empty, and a row with categories that it lacks."""
    with PENGUINS.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return [*rows, rows[0] | {"island": "Atlantis", "year": "1999"}]


def is_missing(cell: str) -> bool:
    return cell in ("", "NA")


def number(cell: str) -> float:
    return math.nan if is_missing(cell) else float(cell)


def onnx_outputs(path: Path, rows: list[Row], precision: str) -> Array:
    session = onnxruntime.InferenceSession(str(path), providers=["CPUExecutionProvider"])
    columns = json.loads(session.get_modelmeta().custom_metadata_map["inputs"])

    def value(row: Row, column: str) -> float:
        name, _, level = column.partition("=")
        if not level:
            return number(row[name])
        return float(level == ("(missing)" if is_missing(row[name]) else row[name]))

    dtype = np.float32 if precision == "f32" else np.float64
    inputs = np.array([[value(row, column) for column in columns] for row in rows], dtype=dtype)
    return np.asarray(session.run(["output"], {"input": inputs})[0], dtype=np.float64)


def encode(row: Row, encoding: dict[str, Any]) -> Iterator[float]:
    for index, feature in enumerate(encoding["features"]):
        cell = row[feature["name"]]
        if feature["kind"] == "category":
            given = None if is_missing(cell) else float(cell) if cell.isdigit() else cell
            yield from (float(level == given) for level in feature["levels"])
        else:
            filled = encoding["fill"][index] if is_missing(cell) else float(cell)
            yield (filled - encoding["shift"][index]) * encoding["factor"][index]


def safetensors_outputs(path: Path, rows: list[Row]) -> Array:
    with safe_open(str(path), framework="numpy") as file:
        description = json.loads(file.metadata()["gradsweep"])
        names = file.keys()
        tensors = {name: file.get_tensor(name) for name in names}
    architecture = description["architecture"]
    values = np.array([list(encode(row, description["encoding"])) for row in rows])
    for layer, activation in enumerate([*architecture["activations"], architecture["output"]]):
        values = values @ tensors[f"{2 * layer}.weight"].T + tensors.get(f"{2 * layer}.bias", 0)
        values = softmax(values) if activation == "softmax" else ACTIVATIONS[activation](values)
    scaling = description["target_scaling"]
    return np.asarray(values * scaling["scale"] + scaling["shift"]) if scaling else values


def predicted_numbers(output: str) -> Array:
    rows = list(csv.DictReader(output.splitlines()))
    columns = [name for name in rows[0] if name.startswith("p_")] or list(rows[0])
    return np.array([[float(row[name]) for name in columns] for row in rows])


def check(case: Case, folder: Path) -> None:
    rows = new_rows()
    with (folder / "new.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, sorted(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    (folder / "experiment.toml").write_text(case.experiment(), encoding="utf-8")
    gradsweep(folder, "run", "experiment.toml", "--out", "results")
    gradsweep(folder, "export", "results", "best", "--to", "model.onnx")
    gradsweep(folder, "export", "results", "best", "--to", "model.safetensors")
    predicted = predicted_numbers(gradsweep(folder, "predict", "model.safetensors", "new.csv"))

    tolerance = TOLERANCES[case.precision]
    for reader, outputs in {
        "onnxruntime": onnx_outputs(folder / "model.onnx", rows, case.precision),
        "safetensors": safetensors_outputs(folder / "model.safetensors", rows),
    }.items():
        # One sigmoid unit is the last of two classes.
        expected = predicted[:, -outputs.shape[1] :]
        np.testing.assert_allclose(outputs, expected, tolerance, tolerance, equal_nan=False, err_msg=reader)


if __name__ == "__main__":
    sys.exit(run_checks({f"{case.name}, {case.precision}": partial(check, case) for case in cases()}))
