"""Times what reuses stored work, beside doing that work; and how soon Ctrl-C stops a sweep.

Usage: resume.py GRADSWEEP
"""

import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from harness import HERE, binary, timed

MILLION = HERE / "million.toml"
REPEATS = 3
SHARDS = 3
INTERRUPTED = 130
SECONDS_BEFORE_SIGNAL = 1


def seconds_to_stop(*command: str | Path) -> float:
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        time.sleep(SECONDS_BEFORE_SIGNAL)
        process.send_signal(signal.SIGINT)
        start = time.perf_counter()
        if process.wait() != INTERRUPTED:
            raise RuntimeError("the sweep ended before the signal")
        return time.perf_counter() - start


def timings(gradsweep: str, scratch: Path) -> Iterator[tuple[str, float]]:
    run = (gradsweep, "run", MILLION, "--out", scratch / "whole")
    yield "A million runs, the first time", timed(*run)
    yield "The same command again", timed(*run)
    shards = [scratch / str(shard) for shard in range(SHARDS)]
    for shard, out in enumerate(shards):
        timed(gradsweep, "run", MILLION, "--out", out, "--shard", f"{shard}/{SHARDS}")
    yield f"Merging them from {SHARDS} folders", timed(gradsweep, "merge", scratch / "merged", *shards)
    yield "Merging them within one folder", timed(gradsweep, "merge", scratch / "merged")
    endless = "--set=train.epochs=1_000_000"
    digits = (gradsweep, "run", HERE / "digits.toml", "--out", scratch / "digits")
    yield "From Ctrl-C to the exit, in long runs", seconds_to_stop(*digits, endless)
    yield (
        "From Ctrl-C to the exit, with a million runs finished",
        seconds_to_stop(*run, "--set=sweep.train.epochs=[0, 1_000_000]"),
    )


def length_timings(gradsweep: str, scratch: Path) -> Iterator[tuple[str, float]]:
    def seconds(experiment: str, out: str, epochs: list[int]) -> float:
        setting = f"--set=sweep.train.epochs={epochs}"
        return timed(gradsweep, "run", HERE / f"{experiment}.toml", "--out", scratch / out, setting)

    yield "One run of 200-384-384-1, 55 epochs", seconds("wide", "wide", [55])
    seconds("wide", "raised", [50])
    yield "The same, in a folder that holds 50 epochs", seconds("wide", "raised", [55])
    yield "4,096 runs of 2-4-1, 20,000 epochs", seconds("tiny", "tiny", [20_000])
    yield "The same, with an axis of 10 lengths up to that", seconds("tiny", "axis", [*range(2000, 20_001, 2000)])


def main() -> None:
    gradsweep = binary(__doc__)
    seconds: dict[str, list[float]] = {}
    for _ in range(REPEATS):
        with tempfile.TemporaryDirectory() as scratch:
            for name, timing in chain(timings(gradsweep, Path(scratch)), length_timings(gradsweep, Path(scratch))):
                seconds.setdefault(name, []).append(timing)
    print("| | Seconds |\n|---|---|")
    for name, repeats in seconds.items():
        print(f"| {name} | {statistics.median(repeats):.3f} |")


if __name__ == "__main__":
    main()
