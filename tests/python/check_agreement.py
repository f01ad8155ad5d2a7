"""Trains on random messy tables, and checks that runs.csv, `predict` and the ONNX model in onnxruntime agree.

Usage: python check_agreement.py PATH_TO_GRADSWEEP [SEED...]
Needs numpy and onnxruntime.
"""

import csv
import json
import math
import random
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from harness import gradsweep, run_checks
from numpy.typing import NDArray

Array = NDArray[np.float64]
Value = float | bool | str | None
Row = dict[str, Value]

# The last has a lone feature whose mean is 0 as a float.
SEEDS = [*range(120), 167]
TOLERANCES = {"f32": 1e-4, "f64": 1e-9}
CLASSES: list[list[Value]] = [[True, False], ["stays", "leaves"], ["a", "b, c", "é", "d"], [3.0, 10.0, 2.5]]

FEATURES: dict[str, Callable[[random.Random], Value]] = {
    "normal": lambda rng: rng.gauss(0, 1),
    "count": lambda rng: float(rng.randrange(1000, 9000)),
    "time": lambda rng: float(1_700_000_000 + rng.randrange(600)),
    "offset": lambda rng: 5000 + rng.random() / 100,
    "huge": lambda rng: rng.gauss(0, 1e160),
    "tiny": lambda rng: rng.gauss(0, 1e-170),
    "flag": lambda rng: rng.random() < 0.5,
    "text": lambda rng: rng.choices(["red", "dark green", "navy", "rosé"], [9, 9, 9, 1])[0],
    "level": lambda rng: rng.choice([0.1, 2.0, 30.0]),
    "code": lambda rng: float(20_240_001 + rng.randrange(4)),
}
CATEGORICAL = ["level", "code"]
# These can be learned from only after scaling.
FAR = {"count", "time", "offset", "huge"}
# A target's centre and spread.
UNITS = [(0, 1), (3000, 500), (1.7e9, 100), (0, 1e160), (0, 1e-170)]


@dataclass(frozen=True)
class Table:
    features: list[str]
    # Empty for classification, whose target is `label`.
    units: dict[str, tuple[float, float]]
    classes: list[Value]
    gaps: float
    decimal_comma: bool

    def targets(self) -> list[str]:
        return list(self.units) or ["label"]

    def draw(self, rng: random.Random, count: int) -> list[Row]:
        rows: list[Row] = []
        for index in range(count):
            # The first rows are whole, so that no column is all gaps or all one value.
            row = {
                name: FEATURES[name](rng) if index < 12 or rng.random() > self.gaps else None for name in self.features
            }
            row |= {name: rng.gauss(*unit) for name, unit in self.units.items()}
            if self.classes:
                row["label"] = self.classes[index] if index < len(self.classes) else rng.choice(self.classes)
            rows.append(row)
        return rows

    def write(self, rng: random.Random, path: Path, rows: list[Row]) -> None:
        """With its columns in a new order."""
        gap, truths = rng.choice(["", "N/A", "?"]), rng.choice([("no", "yes"), ("FALSE", "TRUE")])

        def spell(value: Value) -> str:
            if isinstance(value, bool):
                return truths[value]
            if isinstance(value, float) and self.decimal_comma:
                grouped = f"{value:_.0f}" if 1000 <= value < 1e15 and value.is_integer() else shortest(value)
                return grouped.replace(".", ",").replace("_", ".")
            return gap if value is None else shortest(value)

        names = rng.sample(list(rows[0]), len(rows[0]))
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file, delimiter=rng.choice(";\t" if self.decimal_comma else ",\t"))
            writer.writerows([names, *([spell(row[name]) for name in names] for row in rows)])


def shortest(value: Value) -> str:
    return "(missing)" if value is None else str(value).removesuffix(".0")


def random_table(rng: random.Random) -> Table:
    targets = rng.choice([0, 0, 0, 1, 1, 2, 3])
    return Table(
        features=rng.sample(list(FEATURES), rng.randint(1, 5)),
        units={f"y{index}": rng.choice(UNITS) for index in range(targets)},
        classes=[] if targets else rng.choice(CLASSES),
        gaps=rng.choice([0, 0.2]),
        decimal_comma=rng.random() < 0.3,
    )


def random_settings(rng: random.Random, table: Table, precision: str) -> dict[str, Any]:
    return {
        "data.categorical": [name for name in table.features if name in CATEGORICAL],
        "data.task": "classification" if table.classes else "regression",
        "data.scale": rng.choice(["standard", "minmax"] + ([] if FAR & set(table.features) else ["none", 4])),
        **rng.choice([{"data.validation": 0}, {"data.validation": 0.25}, {"data.folds": 3}]),
        "model.hidden": rng.choice([[], [5], [6, 3]]),
        **({"model.output": "softmax"} if table.classes and rng.random() < 0.3 else {}),
        "train.precision": precision,
        "train.epochs": 4,
        "train.learning_rate": 0.03,
        "output.report": False,
    }


def train(rng: random.Random, folder: Path, table: Table, settings: dict[str, Any]) -> dict[str, list[Row]]:
    """Writes a training file and a test file and runs on them. Returns their rows."""
    files = {"train": table.draw(rng, rng.randint(40, 70)), "test": table.draw(rng, 25)}
    for split, rows in files.items():
        table.write(rng, folder / f"{split}.csv", rows)
    targets = rng.sample(table.targets(), len(table.targets()))
    settings = settings | {"data.path": "train.csv", "data.test_path": "test.csv", "data.target": targets}
    if table.decimal_comma:
        settings["data.decimal"] = ","
    (folder / "e.toml").write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items()))
    gradsweep(folder, "run", "e.toml", "--out", "out")
    return files


def predict(folder: Path, model: str, file: str) -> dict[str, Array]:
    """The numbers of each column."""
    rows = list(csv.DictReader(gradsweep(folder, "predict", model, file).splitlines()))
    names = [name for name in rows[0] if name.startswith("p_")] or list(rows[0])
    return {name: np.array([float(row[name]) for row in rows]) for name in names}


def run_onnx(path: Path, rows: list[Row]) -> Array:
    session = onnxruntime.InferenceSession(str(path), providers=["CPUExecutionProvider"])

    def value(row: Row, column: str) -> float:
        name, _, level = column.partition("=")
        cell = row[name]
        if level:
            return float(level == shortest(cell))
        return math.nan if cell is None else float(cell)

    columns = json.loads(session.get_modelmeta().custom_metadata_map["inputs"])
    dtype = {"tensor(float)": np.float32, "tensor(double)": np.float64}[session.get_inputs()[0].type]
    inputs = np.array([[value(row, column) for column in columns] for row in rows], dtype=dtype)
    return np.asarray(session.run(["output"], {"input": inputs})[0], dtype=np.float64)


def target_of(column: str) -> str:
    return "y0" if column == "prediction" else column.removeprefix("prediction_")


def regression_scores(predicted: dict[str, Array], rows: list[Row]) -> dict[str, float]:
    """`math.hypot` neither overflows nor underflows."""
    errors: list[float] = []
    explained = []
    for column, numbers in predicted.items():
        actual = np.array([row[target_of(column)] for row in rows], dtype=np.float64)
        errors.extend(numbers - actual)
        explained.append(1 - (math.hypot(*(numbers - actual)) / math.hypot(*(actual - actual.mean()))) ** 2)
    rmse = math.hypot(*errors) / math.sqrt(len(errors))
    return {"rmse": rmse, "mae": float(np.abs(errors).mean()), "r2": float(np.mean(explained))}


def class_scores(predicted: dict[str, Array], rows: list[Row]) -> dict[str, float]:
    spellings = {"no": "False", "FALSE": "False", "yes": "True", "TRUE": "True"}
    classes = [spellings.get(column[2:], column[2:]) for column in predicted]
    actual = np.array([classes.index(shortest(row["label"])) for row in rows])
    probabilities = np.column_stack(list(predicted.values()))
    is_right = probabilities.argmax(axis=1) == actual
    scores = {
        "loss": -np.log(probabilities[np.arange(len(rows)), actual]).mean(),
        "accuracy": is_right.mean(),
        "balanced_accuracy": np.mean([is_right[actual == each].mean() for each in set(actual)]),
    }
    if len(classes) == 2:
        margins = probabilities[actual == 1, 1, None] - probabilities[actual == 0, 1]
        scores["auc"] = (1 + np.sign(margins).mean()) / 2
    return scores


def compare(rng: random.Random, folder: Path, table: Table, files: dict[str, list[Row]], tolerance: float) -> None:
    """Exports one of the runs as `model.safetensors`, and judges it on all rows."""
    with (folder / "out/runs.csv").open(encoding="utf-8") as file:
        run = rng.choice(list(csv.DictReader(file)))
    for model in ["model.safetensors", "model.onnx"]:
        gradsweep(folder, "export", "out", run["run"], "--to", model)
    for split, rows in files.items():
        predicted = predict(folder, "model.safetensors", f"{split}.csv")
        # Which rows of the training file validate is not told.
        if split == "test" or "val_loss" not in run:
            for metric, score in (class_scores if table.classes else regression_scores)(predicted, rows).items():
                slack = 0 if metric in ("rmse", "mae") else tolerance
                stored = float(run[f"{split}_{metric}"])
                np.testing.assert_allclose(stored, score, max(tolerance, 1e-7), slack, err_msg=f"{split}_{metric}")

    new_rows: list[Row] = [{name: row[name] for name in table.features} for row in files["test"]]
    new_rows.insert(3, dict.fromkeys(table.features))
    unknown: Row = {"text": "violet", "level": 7.0, "code": 20_240_005.0}
    new_rows.append({name: unknown.get(name, cell) for name, cell in new_rows[0].items()})
    table.write(rng, folder / "new.csv", new_rows)
    predicted = predict(folder, "model.safetensors", "new.csv")
    # One sigmoid unit is the last of two classes.
    for outputs, column in zip(run_onnx(folder / "model.onnx", new_rows).T[::-1], reversed(predicted)):
        spread = 1 if table.classes else table.units[target_of(column)][1]
        np.testing.assert_allclose(outputs, predicted[column], 1e-15, tolerance * spread, False, f"ONNX, {column}")


def check(seed: int, folder: Path) -> None:
    rng, precision = random.Random(seed), list(TOLERANCES)[seed % 2]
    table = random_table(rng)
    settings = random_settings(rng, table, precision)
    compare(rng, folder, table, train(rng, folder, table, settings), TOLERANCES[precision])
    if rng.random() < 0.5:
        return

    # Other rows in another notation and order, with the scaling and the kinds of columns left to the model.
    (folder / "model.safetensors").rename(folder / "start.safetensors")
    table = replace(table, gaps=rng.choice([0, 0.2]), decimal_comma=rng.random() < 0.3)
    settings = {key: value for key, value in settings.items() if key not in ("data.scale", "data.categorical")}
    settings |= {"model.weights": "start.safetensors", "train.epochs": rng.choice([0, 2])}
    compare(rng, folder, table, train(rng, folder, table, settings), TOLERANCES[precision])
    if settings["train.epochs"] == 0:
        gradsweep(folder, "export", "out", "--refit", "--to", "refit.safetensors")
        mark = "," if table.decimal_comma else "."
        before = gradsweep(folder, "predict", "start.safetensors", "new.csv", "--decimal", mark)
        for model in ["model.safetensors", "refit.safetensors"]:
            assert gradsweep(folder, "predict", model, "new.csv") == before, f"{model} differs from its start"


if __name__ == "__main__":
    sys.exit(run_checks({f"seed {seed}": partial(check, seed) for seed in [*map(int, sys.argv[2:])] or SEEDS}))
