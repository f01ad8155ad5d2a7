"""Writes ten experiments of random shapes for compare.py, which no tuning can have seen.

Usage: draw.py SEED FOLDER
"""

import itertools
import math
import random
import sys
from dataclasses import dataclass
from pathlib import Path

COUNT = 10
SECONDS = 0.4
LEAST_EPOCHS = 4
# Rough nanoseconds in f32 on two cores with AVX2. They are fixed, so that a seed gives the same files everywhere.
MULTIPLY_ADD = 0.015
UNIT = 0.4
UPDATED_WEIGHT = 0.15
ACTIVATIONS = ["relu", "leaky_relu", "elu", "silu", "gelu_tanh", "softplus", "tanh", "sigmoid"]
# Each with its highest rate, and its rate's product with the updates that learn much but not all.
OPTIMIZERS = {
    'optimizer = "sgd"': (0.05, 100),
    'optimizer = "sgd"\nmomentum = 0.9': (0.01, 10),
    'optimizer = "adam"': (0.01, 2),
    'optimizer = "adamw"': (0.01, 2),
    'optimizer = "rmsprop"': (0.003, 2),
    'optimizer = "adagrad"': (0.03, 50),
    'optimizer = "lion"': (0.001, 0.5),
}


@dataclass(frozen=True)
class Shape:
    widths: list[int]  # from the inputs to the outputs
    classes: bool
    rows: int
    batch: int
    precision: str
    runs: int

    @property
    def epoch_steps(self) -> int:
        return math.ceil(self.rows / self.batch)

    @property
    def epochs(self) -> int:
        weights = [inputs * units for inputs, units in itertools.pairwise(self.widths)]
        # A layer has three products, but the inputs need no gradient.
        row = MULTIPLY_ADD * (3 * sum(weights) - weights[0]) + UNIT * sum(self.widths[1:])
        epoch = self.rows * row + self.epoch_steps * UPDATED_WEIGHT * sum(weights)
        return round(SECONDS * 1e9 / (self.runs * epoch * (2 if self.precision == "f64" else 1)))


def log_uniform(rng: random.Random, low: int, high: int) -> int:
    return round(low * (high / low) ** rng.random())


def draw_shape(rng: random.Random) -> Shape:
    while True:
        classes, rows = rng.random() < 0.5, log_uniform(rng, 64, 4096)
        hidden = [log_uniform(rng, 2, 128) for _ in range(rng.randint(1, 3))]
        shape = Shape(
            widths=[log_uniform(rng, 2, 128), *hidden, log_uniform(rng, 2 if classes else 1, 10)],
            classes=classes,
            rows=rows,
            batch=min(rows, rng.choice([8, 16, 32, 50, 64, 100, 128, 256, rows])),
            precision=rng.choice(["f32", "f64"]),
            runs=16 * log_uniform(rng, 2, 64),
        )
        if shape.epochs >= LEAST_EPOCHS:
            return shape


def experiment(rng: random.Random) -> str:
    shape = draw_shape(rng)
    inputs, *hidden, outputs = shape.widths
    if shape.classes:
        target = f'formula = "floor({outputs} * (1 + 0.999 * tanh(x0 + x1 / 2)) / 2)"\ntask = "classification"'
    else:
        formulas = ", ".join(f'"sin(x{i % inputs}) + x{(i + 1) % inputs} / 2"' for i in range(outputs))
        target = f"formula = [{formulas}]"
    optimizer = rng.choice(list(OPTIMIZERS))
    highest, distance = OPTIMIZERS[optimizer]
    # Noise, moderate rates and at least 8 seeds keep the median loss steady enough for compare.py to judge.
    rate = min(highest, distance / (shape.epochs * shape.epoch_steps))
    rates = rng.choice([count for count in (2, 4, 8, 16) if shape.runs >= 8 * count])
    return f"""\
description = "{shape.runs} runs of a {"-".join(map(str, shape.widths))} network"

[data]
generator = "formula"
{target}
inputs = {inputs}
rows = {shape.rows}
noise = 0.5

[model]
hidden = {hidden}
activation = "{rng.choice(ACTIVATIONS)}"
output = "{"softmax" if shape.classes else "linear"}"

[train]
loss = "{"cross_entropy" if shape.classes else "mse"}"
{optimizer}
epochs = {shape.epochs}
batch_size = {shape.batch if shape.batch < shape.rows else '"full"'}
precision = "{shape.precision}"
seeds = {shape.runs // rates}

[sweep]
train.learning_rate = {{ log = [{rate / 4:.3g}, {rate:.3g}], count = {rates} }}

[output]
curve_points = 0
"""


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    rng, folder = random.Random(int(sys.argv[1])), Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(COUNT):
        (folder / f"drawn_{number}.toml").write_text(experiment(rng))


if __name__ == "__main__":
    main()
