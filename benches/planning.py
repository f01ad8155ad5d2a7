"""Times experiments with many axes, cases, checks and exclusions at two sizes, and reading a long search.

Usage: planning.py GRADSWEEP
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from corners import Bench

MOONS = 'data.generator = "moons"\n'


def axes(count: int) -> str:
    rates = "".join(f"train.layer_rates.{layer} = {{ log = [0.001, 1] }}\n" for layer in range(count))
    return f'{MOONS}model.hidden = {[2] * count}\nsearch = {{ method = "random", trials = 10 }}\n[sweep]\n{rates}'


def cases(count: int) -> str:
    return MOONS + "".join(f"[cases.c.n{case}]\ntrain.learning_rate = {(case + 1) / 1e5}\n" for case in range(count))


def checked_cases(count: int) -> str:
    check = '[[check]]\nmetric = "train_loss"\nwhere = {{ c = "n{}" }}\nmax = 9\n'
    return cases(count) + "".join(check.format(case) for case in range(count))


def exclusions(count: int) -> str:
    rates = [(place + 1) / 1e5 for place in range(count)]
    rules = ", ".join(f"{{ train.learning_rate = {rate}, train.beta1 = 0 }}" for rate in rates)
    betas = "train.beta1 = { linear = [0, 0.9], count = 10 }"
    return f"{MOONS}[sweep]\n{betas}\ntrain.learning_rate = {rates}\nexclude = [{rules}]\n"


def checked_epochs(count: int) -> str:
    checks = "".join(f'[[check]]\nmetric = "train_loss"\nepoch = {epoch}\nmax = 9\n' for epoch in range(count))
    return f"{MOONS}model.hidden = [16]\ntrain.epochs = {count}\n{checks}"


SHAPES: list[tuple[str, Callable[[int], str], str, int]] = [
    ("Axes of a random search", axes, "plan", 20),
    ("Cases", cases, "plan", 1000),
    ("Cases with a check each", checked_cases, "plan", 1000),
    ("Exclusions", exclusions, "plan", 1000),
    ("Epochs with a check each", checked_epochs, "check", 1000),
]
SEARCH = f"""{MOONS}train.epochs = 1
search = {{ method = "tpe", trials = 2000 }}
sweep.model.hidden.0 = {{ log = [1, 64] }}
sweep.train.learning_rate = {{ log = [1e-4, 1] }}
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(sys.argv[1], Path(folder))
        print("| | n | Seconds | With 10 n |\n|---|---|---|---|")
        for name, experiment, command, size in SHAPES:
            small, large = (bench.seconds(experiment(count), command=command) for count in (size, 10 * size))
            print(f"| {name}, `{command}` | {size:,} | {small:.3f} | {large:.3f} |", flush=True)
        print(f"2,000 TPE trials: run {bench.seconds(SEARCH, repeats=1):.2f} s", end=", ")
        print(f"show {bench.time(bench.binary, 'show', str(bench.out)):.3f} s")


if __name__ == "__main__":
    main()
