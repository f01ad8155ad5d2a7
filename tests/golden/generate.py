"""Draws the experiments that `cargo test --test golden` runs, and records the hashes that a binary gives them.

Usage: python tests/golden/generate.py PATH_OF_GRADSWEEP

It replaces experiments.txt, hashes.csv and data/, so give it the released binary. main.rs says how to update a cell.
"""

import csv
import gzip
import io
import json
import random
import shutil
import struct
import subprocess
import sys
import tempfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
SHAPES = {"single": 70, "grid": 70, "lanes": 50, "cases": 30, "search": 40, "halving": 28, "wide": 12}
COLUMNS = ["experiment", "exported_row", "ids", "runs", "summary", "curves", "safetensors", "onnx", "changed"]
ACTIVATIONS = ["linear", "sigmoid", "tanh", "relu", "leaky_relu", "elu", "silu", "gelu_tanh", "softplus"]
SCHEMES = ["glorot_uniform", "glorot_normal", "he_uniform", "he_normal", "lecun_normal"]
OPTIMIZERS = ["sgd", "adam", "adamw", "rmsprop", "adagrad"]
LOSSES = ["mse", "mae", "huber", "half_sse"]
EXTRAS = ["predictions", "weights", "grad_norm", "weight_norm"]
# Classes; 0 for regression.
GENERATORS = {"linear": 0, "teacher": 0, "noise": 0, "parity": 2, "moons": 2, "circles": 2, "spirals": 2, "blobs": 3}
MEASURES = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm"]

Settings = dict[str, Any]

# The file, its classes and its settings.
FILES: list[tuple[str, int, Settings]] = [
    ("iris.csv", 3, {"target": "species"}),
    ("iris.csv", 0, {"target": ["petal_length", 3]}),
    ("wine.csv", 3, {"target": -1, "task": "classification"}),
    ("wine.csv", 0, {"target": "alcohol", "features": ["hue", "ash", "proline", 1]}),
    ("penguins.csv", 3, {"target": "species", "categorical": ["year"]}),
    ("penguins.csv", 2, {"target": "sex", "drop": "year"}),
    ("penguins.csv", 0, {"target": "body_mass_g", "features": [*MEASURES, "island", "sex"]}),
    ("messy.csv", 2, {"target": "churned", "group": "site", "drop": ["id", "spend"], "categorical": "floor"}),
    ("messy.csv", 3, {"target": "plan", "drop": ["id", "site"], "test_path": "data/messy_test.csv"}),
    ("messy.csv", 0, {"target": "spend", "group": "site", "drop": "id"}),
    ("messy.csv", 0, {"target": "spend", "drop": [0, 1], "test_path": "data/messy_test.csv", "decimal": "."}),
    ("commas.csv", 0, {"target": "spend", "drop": ["id", "site"], "delimiter": ";", "decimal": ","}),
    ("bare.tsv.gz", 0, {"target": -1, "header": False, "delimiter": "\t"}),
    ("book.xlsx", 2, {"target": "churned", "drop": ["id", "site"], "sheet": "rows", "header": True}),
    (
        "x.npy",
        3,
        {
            "target_path": "data/y.idx",
            "test_path": "data/test_x.npy",
            "test_target_path": "data/test_y.idx",
            "task": "classification",
        },
    ),
]
# The data and the layers of each model that a run can start from, and its classes.
STARTS: dict[str, tuple[Settings, int]] = {
    "iris": ({"data.path": "data/iris.csv", "data.target": "species", "model.hidden": [5, 3]}, 3),
    "teacher": ({"data.generator": "teacher", "data.rows": 40, "data.inputs": 3, "model.hidden": [4]}, 0),
}


def toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + " }"
    return "[" + ", ".join(map(toml, value)) + "]" if isinstance(value, list) else json.dumps(value)


def lines(settings: Settings) -> str:
    return "".join(f"{key} = {toml(value)}\n" for key, value in settings.items())


def messy_rows(rng: random.Random, count: int, colours: list[str]) -> list[list[str]]:
    rows = [["id", "site", "age", "colour", "member", "floor", "constant", "plan", "spend", "churned"]]
    for index in range(count):
        age, plan = rng.gauss(40, 12), index % 3
        row = [f"r{index}", f"s{rng.randrange(14)}", f"{age:.1f}", rng.choice(colours), rng.choice(["yes", "no"])]
        row += [str(rng.randint(1, 3)), "7", "abc"[plan], f"{3 * age + 20 * plan + rng.gauss(0, 9):.2f}"]
        row.append("left" if age + rng.gauss(0, 8) > 45 else "stayed")
        for column, gap in [(2, "NA"), (3, ""), (4, "?"), (5, ""), (8, "")]:
            if rng.random() < 0.05:
                row[column] = gap
        rows.append(row)
    return rows


def delimited(rows: list[list[str]], delimiter: str) -> str:
    return "".join(delimiter.join(row) + "\n" for row in rows)


def write_workbook(path: Path, sheets: dict[str, list[list[str]]]) -> None:
    def cell(place: str, text: str) -> str:
        if text.replace(".", "").isdigit():
            return f'<c r="{place}"><v>{text}</v></c>'
        return f'<c r="{place}" t="inlineStr"><is><t>{text}</t></is></c>' if text else ""

    base = "http://schemas.openxmlformats.org"
    kinds = f"{base}/officeDocument/2006/relationships"
    links = f'<Relationships xmlns="{base}/package/2006/relationships">{{}}</Relationships>'
    parts, listed, linked = {}, "", ""
    for number, (name, rows) in enumerate(sheets.items(), 1):
        listed += f'<sheet name="{name}" sheetId="{number}" r:id="r{number}"/>'
        linked += f'<Relationship Id="r{number}" Type="{kinds}/worksheet" Target="worksheets/{number}.xml"/>'
        body = "".join(
            f'<row r="{line}">' + "".join(cell(f"{chr(65 + at)}{line}", text) for at, text in enumerate(row)) + "</row>"
            for line, row in enumerate(rows, 1)
        )
        parts[f"xl/worksheets/{number}.xml"] = f"<worksheet><sheetData>{body}</sheetData></worksheet>"
    parts["xl/workbook.xml"] = f'<workbook xmlns:r="{kinds}"><sheets>{listed}</sheets></workbook>'
    parts["xl/_rels/workbook.xml.rels"] = links.format(linked)
    parts["_rels/.rels"] = links.format(
        f'<Relationship Id="r" Type="{kinds}/officeDocument" Target="xl/workbook.xml"/>'
    )
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in parts.items():
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)


def write_data(folder: Path) -> None:
    rng = random.Random("data")
    rows = messy_rows(rng, 72, ["red", "green", "blue", "Red"])
    (folder / "messy.csv").write_text(delimited(rows, ","))
    # Its columns are in another order, and it has a category that no training row has.
    test = messy_rows(rng, 15, ["red", "blue", "violet"])
    (folder / "messy_test.csv").write_text(delimited([row[::-1] for row in test], ","))
    (folder / "commas.csv").write_text(delimited(rows[:49], ";").replace(".", ","))
    bare = [[f"{rng.gauss(column, 1 + column):.3f}" for column in range(5)] for _ in range(45)]
    (folder / "bare.tsv.gz").write_bytes(gzip.compress(delimited(bare, "\t").encode(), mtime=0))
    write_workbook(folder / "book.xlsx", {"notes": [["nothing"]], "rows": rows[:41]})
    for prefix, count in [("", 48), ("test_", 12)]:
        header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': ({count}, 2, 3), }}".ljust(117) + "\n"
        values = [rng.gauss(row % 3 == column % 3, 0.7) for row in range(count) for column in range(6)]
        array = b"\x93NUMPY\x01\x00" + struct.pack(f"<H118s{len(values)}f", 118, header.encode(), *values)
        (folder / f"{prefix}x.npy").write_bytes(array)
        (folder / f"{prefix}y.idx").write_bytes(struct.pack(">II", 0x801, count) + bytes([0, 1, 2] * (count // 3)))


class Draw:
    """One experiment. It is nearly always valid, and the binary is the judge."""

    def __init__(self, rng: random.Random, shape: str) -> None:
        self.rng, self.shape = rng, shape
        self.settings: Settings = {}
        self.axes: Settings = {}
        self.cases: dict[str, Settings] = {}
        self.classes = 0
        # The inputs and the targets, where they are known without reading a file.
        self.ends: tuple[int, int] | None = None
        self.source()
        self.split()
        self.model()
        self.train()
        self.sweep()
        self.output()
        for key in self.axes:
            self.settings.pop(key, None)

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def pick(self, key: str, *values: Any, share: float = 1) -> Any:
        if self.chance(share):
            self.settings[key] = self.rng.choice(values)
        return self.settings.get(key)

    def numbers(self, count: int) -> list[float]:
        return [round(self.rng.uniform(-1, 1), 2) for _ in range(count)]

    def rate(self) -> float:
        return float(f"{10 ** self.rng.uniform(-2.7, -0.7):.2g}")

    def source(self) -> None:
        rng, settings, kind = self.rng, self.settings, self.rng.random()
        if self.shape == "wide" and kind < 0.4:
            # Mostly zeros, for the sparse product.
            settings |= {"data.path": "data/digits.csv", "data.target": "digit", "data.task": "classification"}
            settings |= {"data.rows": 100, "data.scale": 16}
            self.classes = 10
        elif self.shape == "wide":
            self.classes = GENERATORS[self.pick("data.generator", "teacher", "blobs", "moons")]
            settings |= {"data.rows": rng.randint(90, 140), "data.inputs": rng.choice([5, 48, 70])}
        elif kind < 0.06:
            name = rng.choice(list(STARTS))
            settings |= STARTS[name][0] | {"model.weights": f"data/{name}.safetensors"}
            self.classes = STARTS[name][1]
        elif kind < 0.45:
            generator = self.pick("data.generator", *GENERATORS)
            self.classes = GENERATORS[generator]
            if generator == "parity":
                self.pick("data.inputs", 3, 4, 5)
            else:
                self.pick("data.rows", *range(20, 70), share=0.95)
                self.pick("data.inputs", 2, 3, 5, 9, 17, share=0.6)
            if generator != "noise":
                self.pick("data.noise", 0.05, 0.3, 1, share=0.6)
            self.ends = settings.get("data.inputs", 2), self.classes or 1
        elif kind < 0.58:
            self.inline()
        else:
            name, self.classes, own = rng.choice(FILES)
            settings |= {"data.path": f"data/{name}"} | {f"data.{key}": value for key, value in own.items()}
            self.pick("data.missing", "impute", "drop", "error", share=0.4)
            self.pick("data.inputs", 1, 2, 3, share=0.15)
            self.pick("data.rows", 12, 20, 33, share=0.8 if name == "penguins.csv" else 0.2)

    def inline(self) -> None:
        rows, inputs, targets = self.rng.randint(6, 14), self.rng.randint(1, 3), 1
        self.settings["data.x"] = [self.numbers(inputs) for _ in range(rows)] if inputs > 1 else self.numbers(rows)
        labels: list[Any] = self.rng.choice([["no", "yes"], [True, False], ["c", "a", "b"], [10, 2, 7], [], [], []])
        self.classes = len(labels)
        if labels:
            self.settings["data.y"] = [labels[row % len(labels)] for row in range(rows)]
            self.pick("data.task", "classification", share=1 if 10 in labels else 0.1)
        else:
            targets = self.rng.randint(1, 3)
            y = [[abs(value) for value in self.numbers(targets)] for _ in range(rows)]
            self.settings["data.y"] = y if targets > 1 else [row[0] for row in y]
            self.pick("data.task", "regression", share=0.6)
        self.ends = inputs, self.classes or targets

    def split(self) -> None:
        is_file = "data.path" in self.settings
        if self.shape != "wide" and self.chance(0.22):
            self.pick("data.fold", *range(self.pick("data.folds", 2, 3, 4)), share=0.3)
        else:
            self.pick("data.validation", 0, 0.15, 0.25, 0.3, 0.4, share=0.7)
        self.validates = "data.folds" in self.settings or bool(self.settings.get("data.validation", is_file))
        if "data.test_path" not in self.settings:
            self.pick("data.test", 0.1, 0.2, share=0.25)
        if "data.scale" not in self.settings:
            self.pick("data.scale", "standard", "minmax", "none", 2.5, share=0.35)
        self.pick("data.seed", "run", "run", 1, 12345678901, share=0.35)

    def model(self) -> None:
        rng, settings = self.rng, self.settings
        if self.shape == "wide":
            self.pick("model.hidden", [64, 64], [130, 72], [256], [50, 140], [96, 260])
        elif "model.hidden" not in settings:
            widths = [rng.choice([1, 2, 3, 4, 5, 7, 8, 9, 16, 17]) for _ in range(rng.choice([0, 1, 1, 1, 2, 2, 3]))]
            self.pick("model.hidden", widths, share=1 if widths else 0.3)
        self.hidden = settings.get("model.hidden", [])
        if self.hidden:
            each = [rng.choice(ACTIVATIONS) for _ in self.hidden]
            self.pick("model.activation", each, each[0], each[0], share=0.5 if self.shape == "wide" else 0.9)
        if self.chance(0.3):
            output = self.pick("model.output", *ACTIVATIONS, *["softmax", "sigmoid"] * (4 if self.classes else 0))
            needs_loss = self.classes and output not in ["softmax", "sigmoid"]
        else:
            output, needs_loss = None, False
        may_cross = output in ["softmax", "sigmoid"] or (self.classes and not output)
        if may_cross and (self.classes or "data.task" in settings) and self.chance(0.4):
            settings["train.loss"] = "cross_entropy"
        else:
            self.pick("train.loss", *LOSSES, share=1 if needs_loss else 0.25 if self.classes else 0.65)
        if not self.classes and settings.get("train.loss") != "cross_entropy":
            self.pick("data.scale_target", True, False, share=0.35)
        bias = self.pick("model.bias", True, False, "frozen", share=0.25)
        if "model.weights" in settings:
            return
        if self.ends and sum(self.hidden) < 10 and self.chance(0.25):
            widths = [self.ends[0], *self.hidden, 1 if self.classes == 2 and output != "softmax" else self.ends[1]]
            settings["model.weights"] = [[self.numbers(b) for _ in range(a)] for a, b in pairwise(widths)]
            if bias is not False:
                self.pick("model.biases", [self.numbers(units) for units in widths[1:]], share=0.6)
            return
        plain = [] if self.shape == "wide" else ["uniform", "uniform", "normal", "normal", 0.1]
        init = self.pick("model.init", *SCHEMES, *plain, share=0.7)
        if init == "uniform":
            self.pick("model.init_range", [-0.5, 0.5], [0, 0.3], share=0.7)
        if init == "normal":
            self.pick("model.init_std", 0.3, [rng.choice([0.1, 0.5]) for _ in range(len(self.hidden) + 1)], share=0.8)

    def metric(self) -> str:
        names = ["accuracy", "balanced_accuracy"] if self.classes else ["rmse", "mae", "r2"]
        names += ["loss", "auc", "average_precision"] if self.classes == 2 else ["loss"]
        return ("val_" if self.validates and self.chance(0.8) else "train_") + self.rng.choice(names)

    def train(self) -> None:
        rng, pick, shape = self.rng, self.pick, self.shape
        optimizer = pick("train.optimizer", "sgd", *OPTIMIZERS, share=0.9) or "adam"
        pick("train.learning_rate", *[self.rate() for _ in range(24)], 1e5, share=0.9)
        if self.hidden and self.chance(0.15):
            rates: list[Any] = [rng.choice([self.rate(), self.rate(), 0]) for _ in range(len(self.hidden) + 1)]
            rates[rng.randrange(len(rates))] = "none"
            self.settings["train.layer_rates"] = rates
        if optimizer == "sgd":
            if pick("train.momentum", 0.5, 0.9, share=0.6):
                pick("train.nesterov", True, True, False, share=0.6)
        else:
            pick("train.epsilon", 1e-3, 1e-6, share=0.25)
        if optimizer in ["adam", "adamw"]:
            pick("train.beta1", 0, 0.8, 0.95, share=0.3)
            pick("train.beta2", 0.9, 0.99, share=0.3)
        if optimizer == "rmsprop":
            pick("train.rho", 0.5, 0.9, share=0.5)
        pick("train.weight_decay", 0, 1e-4, 0.01, 0.1, share=0.3)
        pick("train.reduction", "mean", "sum", "sum", share=0.25)
        if self.classes:
            pick("train.class_weight", "balanced", share=0.3)
        schedule = pick("train.schedule", "constant", "step", "exponential", "cosine", share=0.5)
        if schedule in ["step", "exponential"]:
            pick("train.gamma", 0.5, 0.9, 0.97)
        if schedule == "step":
            pick("train.step_epochs", 1, 2, 5)
        pick("train.warmup_epochs", 0, 2, 3, 7, share=0.2)
        if shape == "wide":
            pick("train.epochs", 2, 3)
        elif shape == "halving":
            pick("train.epochs", 9, 12, 16)
        elif self.chance(0.15):
            pick("train.steps", 1, 10, 25, 47)
        elif shape == "single":
            # Beyond 100 epochs an `auto` curve thins out.
            pick("train.epochs", 0, 1, 7, 20, 35, 60, 130, 260, share=0.92)
        else:
            pick("train.epochs", *range(2, 15))
        sizes = [25, 50, 64] if shape == "wide" else [1, 3, 7, 8, 16, 50]
        if pick("train.batch_size", "full", *sizes, share=0.8) != "full":
            pick("train.shuffle", True, False, False, share=0.25)
        pick("train.clip_norm", 0.05, 0.5, 3, share=0.22)
        if self.hidden:
            pick("train.dropout", 0.1, 0.25, 0.5, share=0.25)
        pick("train.stop_at_loss", 0.05, 0.2, 0.45, 0.68, 0.95, share=0.2)
        if pick("train.patience", 1, 2, 4, share=0.25):
            pick("train.patience_metric", self.metric(), share=0.5 if self.validates else 1)
        if shape == "single" or self.chance(0.15):
            pick("train.seed", 1, 42, 2**53, share=0.6)
        else:
            pick("train.seeds", 2, [7, 3], 1 if shape == "wide" else 3, share=0.6)
        pick("train.precision", "f32", "f32", "f64", share=0.72)
        pick("train.derivative_at", "input", "output", "output", share=0.12)

    def axis_choices(self) -> list[Settings]:
        """Each is an axis, or a few that belong together."""
        rng, settings = self.rng, self.settings
        choices: list[Settings] = [
            {"train.learning_rate": [self.rate(), 0.3, 1e30]},
            {"train.learning_rate": {"log": [1e-3, 0.3], "count": 3}},
            {"train.weight_decay": [0, {"log": [1e-4, 0.1], "count": 2}]},
            {"train.clip_norm": ["none", 0.1]},
            {"train.precision": ["f32", "f64"]},
            {"train.batch_size": [5, 16, "full"]},
            {"train.optimizer": ["sgd", rng.choice(OPTIMIZERS[1:])], "train.momentum": [0, 0.9]},
            {"train.optimizer": ["rmsprop", "adamw"], "train.beta1": {"linear": [0.5, 0.9], "step": 0.4}},
            {"train.schedule": ["cosine", "exponential"], "train.gamma": [0.7, 0.95]},
            {"train.loss": rng.sample(LOSSES, 2)},
            {"data.scale": ["standard", "minmax"]},
            {"data.seed": [1, 2]},
            {"data.rows": [16, 24], "data.inputs": [2, 3], "zip": [["data.rows", "data.inputs"]]},
            {"train.layer_rates.0": [0, self.rate()]},
        ]
        if self.shape != "halving" and "train.steps" not in settings:
            choices.append({"train.epochs": [3, 8]})
        if self.validates:
            choices.append({"train.patience": ["none", 2]})
        if self.hidden:
            choices.append({"train.dropout": {"linear": [0, 0.4], "count": 3}})
            choices.append({"model.activation": rng.sample(ACTIVATIONS, 3)})
            choices.append({f"model.activation.{len(self.hidden) - 1}": rng.sample(ACTIVATIONS, 2)})
        if "model.weights" not in settings:
            choices.append({"model.hidden": [[], [3], [4, 2]]})
            choices.append({"model.hidden.0": {"linear": [2, 8], "step": 3}})
            choices.append({"model.hidden": [[3], [3, 3]], "model.hidden.1": [2, 5]})
            choices.append({"model.init": ["he_normal", "uniform"], "model.init_range.1": [0.5, 1]})
            choices.append({"model.init": ["normal", 0.2], "model.init_std.0": [0.1, 0.7]})
        if "data.generator" in settings:
            choices.append({"data.noise": [0, 0.5]})
        return choices

    def sweep(self) -> None:
        rng, shape, axes = self.rng, self.shape, self.axes
        if shape in ["single", "wide"]:
            return
        if shape == "lanes":
            # Only real-valued settings vary, so that all runs have one shape.
            self.settings.pop("train.seed", None)
            repeats = self.pick("train.seeds", 1, 2, 3, 8)
            repeats *= 1 if "data.fold" in self.settings else self.settings.get("data.folds", 1)
            if self.chance(0.5):
                knobs = {"weight_decay": [0, 0.05], "clip_norm": [0.1, 2], "stop_at_loss": [0.3, 0.7]}
                knob, values = rng.choice(list((knobs | ({"dropout": [0, 0.3]} if self.hidden else {})).items()))
                axes[f"train.{knob}"] = values
                repeats *= 2
            count = rng.randint(max(2, -(-16 // repeats)), max(2, 100 // repeats))
            axes["train.learning_rate"] = {"log": [1e-3, rng.choice([0.1, 1, 1, 1e6])], "count": count}
            return
        for choice in rng.sample(self.axis_choices(), rng.randint(1, 3 if shape == "grid" else 2)):
            axes |= choice
        listed = [key for key, values in axes.items() if isinstance(values, list) and key != "zip"]
        pairs = [key for key in listed if len(axes[key]) == 2 and not isinstance(axes[key][1], dict)]
        if len(pairs) > 1 and "zip" not in axes and self.chance(0.25):
            axes["zip"] = [pairs[:2]]
        if listed and self.chance(0.3):
            rule = {key: axes[key][0] for key in listed[:2] if not isinstance(axes[key][0], list)}
            if "train.learning_rate" in axes:
                rule["train.learning_rate"] = {rng.choice(["min", "max", "above", "below"]): 0.1}
            if self.settings.get("train.seeds") in [2, 3] and self.chance(0.5):
                rule["seed"] = [1]
            if rule:
                axes["exclude"] = [rule]
        if shape == "cases" or self.chance(0.15):
            self.draw_cases()
        self.search(listed)

    def draw_cases(self) -> None:
        self.cases["method.plain"] = {"train.warmup_epochs": "none"}
        self.cases["method.tuned"] = {"train.warmup_epochs": 4, "train.reduction": "sum"}
        if self.chance(0.3):
            self.cases["method.again"] = self.cases["method.plain"]
        if self.chance(0.4):
            self.cases["method.other"] = {"train.optimizer": self.rng.choice(OPTIMIZERS), "train.batch_size": 6}
        if "model.weights" not in self.settings and self.chance(0.5):
            self.cases["shape.given"] = {"model.bias": "frozen"}
            self.cases["shape.deep"] = {"model.hidden": [3, 2], "model.activation": self.rng.sample(ACTIVATIONS, 2)}

    def search(self, listed: list[str]) -> None:
        pick, axes = self.pick, self.axes
        if self.shape == "search" or (self.shape == "halving" and self.chance(0.5)):
            method = pick("search.method", "random", "sobol", "tpe")
            # TPE's first 12 trials are random.
            pick("search.trials", *(range(14, 26) if method == "tpe" else range(4, 18)))
            pick("search.seed", 1, 99, share=0.5)
            axes["train.learning_rate"] = {"log": [1e-3, 1]}
            if self.chance(0.4):
                axes["train.weight_decay"] = self.rng.choice([[0, {"log": [1e-5, 0.1]}], {"linear": [0, 0.1]}])
            if self.hidden and "model.weights" not in self.settings and self.chance(0.4):
                axes["model.hidden.0"] = {self.rng.choice(["log", "linear"]): [2, 12]}
        else:
            pick("search.method", "grid", share=0.1)
        if self.shape == "halving":
            pick("search.halving", 2, 3)
            pick("search.min_epochs", 1, 2, 4)
            axes.setdefault("train.learning_rate", {"log": [1e-3, 1], "count": 4})
        pick("search.metric", self.metric(), self.metric(), self.metric(), "epochs", share=0.4)
        names = listed + ["method"] * bool(self.cases)
        pick("search.per", [], names[:2], *names[-1:], share=0.3)

    def output(self) -> None:
        self.settings["output.report"] = False
        if self.pick("output.curve_points", "auto", "all", 0, 2, 3, 7, share=0.5) != 0:
            extras = EXTRAS if self.shape in ["single", "grid"] and sum(self.hidden) < 12 else EXTRAS[2:]
            self.pick("output.record", self.rng.choice(extras), self.rng.sample(extras, 2), extras, share=0.35)
        # The folders of many runs would take most of the test's time.
        if self.shape == "single":
            self.pick("output.run_folders", True, False, share=0.5)
        else:
            self.settings["output.run_folders"] = False

    def text(self) -> str:
        tables = {"sweep": self.axes} | {f"cases.{name}": settings for name, settings in self.cases.items()}
        return lines(self.settings) + "".join(f"[{name}]\n{lines(table)}" for name, table in tables.items() if table)

    def drawn(self) -> Iterator[tuple[str, Any]]:
        for table in [self.settings, self.axes, *self.cases.values()]:
            for key, value in table.items():
                yield key, None
                yield from (
                    (key, item) for item in (value if isinstance(value, list) else [value]) if type(item) is str
                )


def choices_of(schema: Settings) -> Iterator[str]:
    yield from schema.get("enum", [])
    for part in [*schema.get("anyOf", []), *([schema["items"]] if "items" in schema else [])]:
        yield from choices_of(part)


def everything(schema: Settings) -> set[tuple[str, Any]]:
    keys = {key: kind for key, kind in schema["properties"].items() if "." in key}
    wanted = {(key, value) for key, kind in keys.items() for value in [None, *choices_of(kind)]}
    return wanted | {("zip", None), ("exclude", None)}


def crc(content: bytes) -> str:
    return f"{zlib.crc32(content):08x}"


class Bench:
    def __init__(self, binary: Path, folder: Path) -> None:
        self.binary, self.folder = binary, folder
        self.statuses: Counter[str] = Counter()

    def call(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([self.binary, *arguments], cwd=self.folder, capture_output=True, text=True, check=False)

    def run(self, text: str) -> list[dict[str, str]] | None:
        """The rows of runs.csv, unless the experiment is refused."""
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        (self.folder / "e.toml").write_text(text)
        done = self.call("run", "e.toml", "--out", "out")
        assert done.returncode in [0, 2], text + done.stderr
        return None if done.returncode else list(csv.DictReader(io.StringIO(self.read("out/runs.csv").decode())))

    def read(self, name: str) -> bytes:
        return (self.folder / name).read_bytes()

    def export(self, run: str, name: str) -> bytes:
        self.call("export", "out", run, "--to", name).check_returncode()
        return self.read(name)

    def hashes(self, runs: list[dict[str, str]], rng: random.Random) -> list[str]:
        self.statuses.update(run["status"] for run in runs)
        ids = "".join(f"{run['run']},{run['config']}\n" for run in runs).encode()
        tables = [crc(ids), *(crc(self.read(f"out/{table}.csv")) for table in ["runs", "summary", "curves"])]
        sound = [row for row, run in enumerate(runs) if run["status"] != "diverged"]
        if not sound:
            return ["", *tables, "", ""]
        row = rng.choice(sound)
        models = [crc(self.export(runs[row]["run"], f"model.{kind}")) for kind in ["safetensors", "onnx"]]
        return [str(row), *tables, *models]


def without_metadata(model: bytes) -> bytes:
    """As PyTorch writes weights, so that an experiment may start from them with any scaling."""
    end = 8 + int.from_bytes(model[:8], "little")
    tensors = {name: tensor for name, tensor in json.loads(model[8:end]).items() if name != "__metadata__"}
    header = json.dumps(tensors).encode()
    return len(header).to_bytes(8, "little") + header + model[end:]


def generate(bench: Bench) -> None:
    shutil.rmtree(HERE / "data", ignore_errors=True)
    (HERE / "data").mkdir()
    write_data(HERE / "data")
    shutil.copytree(HERE.parent.parent / "experiments/data", bench.folder / "data")
    for (name, (settings, _)), precision in zip(STARTS.items(), ["f64", "f32"]):
        assert bench.run(lines(settings | {"train.epochs": 5, "train.precision": precision}))
        (HERE / f"data/{name}.safetensors").write_bytes(without_metadata(bench.export("best", "model.safetensors")))
    shutil.copytree(HERE / "data", bench.folder / "data", dirs_exist_ok=True)

    missing = everything(json.loads(bench.call("schema").stdout))
    unused = {f"data/{name}" for name, _, _ in FILES} | {f"data/{name}.safetensors" for name in STARTS}
    texts, rows = [], [COLUMNS]
    for shape, count in SHAPES.items():
        for name in (f"{shape}-{index:02}" for index in range(count)):
            rng, runs = random.Random(name), None
            while not runs:
                draw = Draw(rng, shape)
                runs = bench.run(draw.text())
            missing -= set(draw.drawn())
            unused -= {value for _, value in draw.drawn()}
            texts.append(f"## {name}\n{draw.text()}")
            rows.append([name, *bench.hashes(runs, rng), ""])
    assert not missing and not unused, f"never drawn: {missing} {unused}"
    assert set(bench.statuses) == {"done", "converged", "stopped", "pruned", "diverged"}, bench.statuses
    (HERE / "experiments.txt").write_text("\n".join(texts))
    (HERE / "hashes.csv").write_text(delimited(rows, ","))
    print(f"{len(texts)} experiments, with runs that are {dict(bench.statuses)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        generate(Bench(Path(sys.argv[1]).resolve(), Path(scratch)))
