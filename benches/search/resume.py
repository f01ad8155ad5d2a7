"""Times a million finished runs, run again and merged, beside their first run; and how soon Ctrl-C stops a sweep.

Usage: resume.py GRADSWEEP
"""

import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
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


def main() -> None:
    gradsweep = binary(__doc__)
    seconds: dict[str, list[float]] = {}
    for _ in range(REPEATS):
        with tempfile.TemporaryDirectory() as scratch:
            for name, timing in timings(gradsweep, Path(scratch)):
                seconds.setdefault(name, []).append(timing)
    print("| | Seconds |\n|---|---|")
    for name, repeats in seconds.items():
        print(f"| {name} | {statistics.median(repeats):.3f} |")


if __name__ == "__main__":
    main()
