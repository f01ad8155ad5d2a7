"""Compares the best validation loss that random, Sobol, TPE and Optuna's TPE find on each of tasks/*.toml.

Usage: tpe.py GRADSWEEP
Needs optuna. It proposes one trial at a time with its default settings, and gradsweep trains each.
"""

import random
import statistics
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import optuna
from harness import HERE, best_loss, binary, run

SEARCH_SEEDS = range(20)
TRIALS = 100
RESAMPLES = 10_000
WHOLE_NUMBERS = ("model.hidden.0", "train.batch_size")
TABLES_ONLY = {"output.curve_points": 0, "output.run_folders": "false", "output.report": "false"}


def loss_with(gradsweep: str, task: Path, settings: dict[str, object]) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        run(gradsweep, task, Path(scratch), {**settings, **TABLES_ONLY})
        return best_loss(Path(scratch))


def own_best(gradsweep: str, task: Path, method: str, seed: int) -> float:
    return loss_with(gradsweep, task, {"search.method": method, "search.trials": TRIALS, "search.seed": seed})


def distributions(sweep: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in sweep.items():
        name = prefix + key
        if isinstance(value, list):
            yield name, optuna.distributions.CategoricalDistribution(value)
        elif ends := value.get("log") or value.get("linear"):
            if name in WHOLE_NUMBERS:
                yield name, optuna.distributions.IntDistribution(ends[0], ends[1], log="log" in value)
            else:
                yield name, optuna.distributions.FloatDistribution(ends[0], ends[1], log="log" in value)
        else:
            yield from distributions(value, f"{name}.")


def optuna_best(gradsweep: str, task: Path, seed: int) -> float:
    space = dict(distributions(tomllib.loads(task.read_text(encoding="utf-8"))["sweep"]))
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    for _ in range(TRIALS):
        trial = study.ask(space)
        study.tell(trial, loss_with(gradsweep, task, trial.params))
    return study.best_value


def ratio_of_medians(first: list[float], second: list[float]) -> str:
    """With its 95% bootstrap interval."""
    generator = random.Random(0)

    def resampled(values: list[float]) -> float:
        return statistics.median(generator.choices(values, k=len(values)))

    low, *_, high = statistics.quantiles((resampled(first) / resampled(second) for _ in range(RESAMPLES)), n=40)
    return f"{statistics.median(first) / statistics.median(second):.2f} ({low:.2f} to {high:.2f})"


def main() -> None:
    gradsweep = binary(__doc__)
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    print(f"| Task | random | sobol | tpe | Optuna {optuna.__version__} | tpe / random | tpe / Optuna |")
    print("|---" * 7 + "|")
    for task in sorted((HERE / "tasks").glob("*.toml")):
        best = {
            method: [own_best(gradsweep, task, method, seed) for seed in SEARCH_SEEDS]
            for method in ("random", "sobol", "tpe")
        }
        best["optuna"] = [optuna_best(gradsweep, task, seed) for seed in SEARCH_SEEDS]
        medians = [f"{statistics.median(losses):.4g}" for losses in best.values()]
        ratios = [ratio_of_medians(best["tpe"], best[other]) for other in ("random", "optuna")]
        print("|", " | ".join([task.stem, *medians, *ratios]), "|", flush=True)


if __name__ == "__main__":
    main()
