"""A sweep in JAX, the fastest public way to train many small networks, tuned as an expert would.

Usage: peer.py GRADSWEEP EXPERIMENT.toml [REPEATS]     (GRADSWEEP only prints the rows)
Prints JSON: the training seconds of the fastest arrangement (imports, loading and compiling left out), the seconds of
each arrangement's short trial, and the medians of the last metrics.
"""

import json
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
# A trial does this part of the work. Those that come so close to the fastest are timed in full.
TRIAL_PART = 16
CLOSE = 1.15
SHORT_SECONDS = 0.3


def timed(sweep: Sweep, part: int) -> tuple[float, dict[str, np.ndarray]]:
    start = time.perf_counter()
    metrics = sweep(part)
    return time.perf_counter() - start, metrics


def try_arrangements(w: Workload) -> tuple[dict[Arrangement, Sweep], dict[Arrangement, float]]:
    """Every layout and chunk, and then the best of them with the other kernel libraries."""
    sweeps, trials = {}, {}
    # Small chunks gain only once runs stop.
    part = 2 if w.patience else TRIAL_PART

    def attempt(arrangement: Arrangement) -> None:
        sweep = sweeps[arrangement] = compile_sweep(w, arrangement)
        first = timed(sweep, part)[0]
        # A first call has costs of its own, which show in a short trial.
        trials[arrangement] = min(first, timed(sweep, part)[0]) if first < SHORT_SECONDS else first

    for arrangement in arrangements(w):
        attempt(arrangement)
    best = min(trials, key=trials.__getitem__)
    for library in LIBRARY_OPTIONS:
        if library != best.library:
            attempt(replace(best, library=library))
    return sweeps, trials


def main() -> None:
    w = load(sys.argv[1], Path(sys.argv[2]))
    repeats = int(sys.argv[3]) if len(sys.argv) > 3 else 3
    sweeps, trials = try_arrangements(w)
    finals = {name: timed(sweeps[name], 1) for name in sweeps if trials[name] <= CLOSE * min(trials.values())}
    winner = min(finals, key=lambda name: finals[name][0])
    seconds, metrics = finals[winner]
    result = {
        "seconds": min([seconds, *(timed(sweeps[winner], 1)[0] for _ in range(repeats - 1))]),
        "arrangement": str(winner),
        "trials": {str(name): round(trial, 4) for name, trial in trials.items()},
        "runs": len(metrics["train_loss"]),
        "curve": w.curve,
        "medians": {name: float(np.median(np.where(np.isnan(v), np.inf, v))) for name, v in metrics.items()},
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
