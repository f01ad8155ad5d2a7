"""A sweep in JAX, the fastest public way to train many small networks, tuned as an expert would.

Usage: peer.py GRADSWEEP EXPERIMENT.toml [REPEATS]     (GRADSWEEP only prints the rows)
Prints JSON: the training seconds of the fastest arrangement (imports, loading and compiling left out), the seconds of
each arrangement's short trial, and the medians of the last metrics.
"""

import json
import math
import os
import sys
import time
from dataclasses import replace
from pathlib import Path

CORES = len(os.sched_getaffinity(0))
# Both sides are held to the same instructions, but YNNPACK's dot kernels keep AVX-512 if there is any, which favours JAX.
ISA = " --xla_cpu_max_isa=AVX2" if os.environ.get("GRADSWEEP_SIMD") == "avx2" else ""
os.environ.setdefault("XLA_FLAGS", f"--xla_force_host_platform_device_count={CORES}{ISA}")

import jax
import numpy as np
from arrangement import LIBRARY_OPTIONS, Arrangement, arrangements
from training import Sweep, compile_sweep
from workload import Workload, load

jax.config.update("jax_enable_x64", True)
# A trial does this part of the work. The few that come so close to the fastest are timed in full.
TRIAL_PART = 16
CLOSE = 1.15
FINALISTS = 3
SHORT_SECONDS = 0.3


def timed(sweep: Sweep) -> tuple[float, dict[str, np.ndarray]]:
    start = time.perf_counter()
    metrics = sweep()
    return time.perf_counter() - start, metrics


def trial(w: Workload, arrangement: Arrangement) -> float:
    # Under patience, small chunks gain only once runs stop.
    part = 4 if w.patience else TRIAL_PART
    curve = [math.ceil(epoch / part) for epoch in reversed(w.curve[::-part])]
    sweep = compile_sweep(replace(w, epochs=math.ceil(w.epochs / part), curve=curve), arrangement)
    first = timed(sweep)[0]
    # A first call has costs of its own, which show in a short trial.
    return min(first, timed(sweep)[0]) if first < SHORT_SECONDS else first


def try_arrangements(w: Workload) -> dict[Arrangement, float]:
    """Every layout and chunk, and then the best of them with the other kernel libraries. The fastest comes first."""
    trials = {arrangement: trial(w, arrangement) for arrangement in arrangements(w)}
    best = min(trials, key=trials.__getitem__)
    others = [replace(best, library=library) for library in LIBRARY_OPTIONS if library != best.library]
    trials |= {arrangement: trial(w, arrangement) for arrangement in others}
    return dict(sorted(trials.items(), key=lambda item: item[1]))


def main() -> None:
    w = load(sys.argv[1], Path(sys.argv[2]))
    repeats = int(sys.argv[3]) if len(sys.argv) > 3 else 3
    trials = try_arrangements(w)
    close = [arrangement for arrangement, seconds in trials.items() if seconds <= CLOSE * min(trials.values())]
    sweeps = {arrangement: compile_sweep(w, arrangement) for arrangement in close[:FINALISTS]}
    finals = {arrangement: timed(sweep) for arrangement, sweep in sweeps.items()}
    winner = min(finals, key=lambda arrangement: finals[arrangement][0])
    seconds, metrics = finals[winner]
    result = {
        "seconds": min([seconds, *(timed(sweeps[winner])[0] for _ in range(repeats - 1))]),
        "arrangement": str(winner),
        "trials": {str(arrangement): round(seconds, 4) for arrangement, seconds in trials.items()},
        "runs": len(metrics["train_loss"]),
        "curve": w.curve,
        "medians": {name: float(np.median(np.where(np.isnan(v), np.inf, v))) for name, v in metrics.items()},
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
