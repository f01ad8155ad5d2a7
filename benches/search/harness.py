"""Runs the gradsweep binary that a benchmark was given, and reads its tables."""

import csv
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent


def binary(usage: str | None) -> str:
    if len(sys.argv) != 2:
        sys.exit(usage)
    return sys.argv[1]


def timed(*command: str | Path) -> float:
    """The seconds of the whole process."""
    start = time.perf_counter()
    subprocess.run([*command, "--quiet"], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def run(gradsweep: str, experiment: Path, out: Path, settings: dict[str, object]) -> float:
    overrides = [f"--set={key}={value}" for key, value in settings.items()]
    return timed(gradsweep, "run", experiment, "--out", out, *overrides)


def table(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def best_loss(out: Path) -> float:
    return float(table(out / "summary.csv")[0]["val_loss_mean"])
