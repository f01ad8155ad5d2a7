"""Times what the JAX peer does not cover: bookkeeping at scale, and training options beside their plain sweep.

Usage: corners.py GRADSWEEP [NAME...]
Names: scale, formulas, overheads, options, clock, records, loading, streams, threads, levels; by default all.
Needs peer/requirements.txt, and GNU time for the peak memory.
"""

import shutil
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DIGITS = f'data = {{ path = "{ROOT}/experiments/data/digits.csv", target = "digit", task = "classification" }}\n'
WINE = f'data = {{ path = "{ROOT}/experiments/data/wine.csv", target = "cultivar", task = "classification" }}\n'
NO_CURVES = "output.curve_points=0"
ONE_EPOCH = """
data = { x = [[0, 0], [0, 1], [1, 0], [1, 1]], y = [0, 1, 1, 0] }
model = { hidden = [4], activation = "tanh" }
train = { optimizer = "sgd", epochs = 1, batch_size = "full" }
sweep.train.learning_rate = { log = [1e-3, 1], count = 1000 }
sweep.train.weight_decay = { log = [1e-6, 1e-2], count = 1000 }
"""
FORMULA = """
data = { x = [[0, 0], [0, 1], [1, 0], [1, 1]], y = [0, 1, 1, 0] }
model = { hidden = [4], activation = "tanh" }
train = { optimizer = "sgd", epochs = 1, batch_size = "full", weight_decay = 1e-4, learning_rate = "= rate / width" }
sweep.vars.rate = { log = [1e-3, 1], count = 1000 }
sweep.vars.width = { linear = [16, 1015], step = 1 }
"""
LONG = """
data = { generator = "teacher", rows = 256, inputs = 8, validation = 0.25 }
model = { hidden = [16], activation = "tanh" }
train = { optimizer = "sgd", epochs = 1000, seeds = 8 }
sweep.train.learning_rate = { log = [1e-3, 0.1], count = 64 }
"""
# The first 90 rates converge near epoch 1,000, and the other 10 never do.
EARLY = """
data = { generator = "linear", rows = 64, inputs = 8 }
train = { optimizer = "sgd", epochs = 10000, batch_size = "full", stop_at_loss = 1e-6, seeds = 64 }
sweep.train.learning_rate = [{ linear = [0.0069, 0.0072], count = 90 }, { log = [1e-6, 1e-5], count = 10 }]
"""
UPDATES = """
data = { generator = "teacher", rows = 1000, inputs = 8 }
model = { hidden = [16], activation = "tanh" }
train = { steps = 100000, batch_size = 32 }
"""
STREAM = """
data = { generator = "formula", formula = "x0", inputs = 128, rows = "stream", validation_rows = 1000 }
model = { init = 0, bias = false }
train = { optimizer = "sgd", loss = "half_sse", learning_rate = 0.001, batch_size = 1, epoch_steps = 1000 }
"""
# Each with its seeds and the rows of a seed.
STREAMS = {
    "one run": (1, 4_000_000, []),
    "64 seeds": (64, 100_000, []),
    "16 seeds of 31 rates": (16, 100_000, ["sweep.train.learning_rate={log=[1e-4,1e-2],count=31}"]),
    "64 seeds on signs": (64, 100_000, ["data.distribution=signs"]),
    "64 seeds of a teacher": (64, 100_000, ["data.generator=teacher", "data.formula=none"]),
}
EDGE = """
data = { generator = "spirals", rows = 200 }
model = { hidden = [32, 32], activation = "tanh", output = "linear" }
train = { optimizer = "sgd", loss = "mse", epochs = 5000, batch_size = "full" }
sweep.train.learning_rate = [0.1, 0.2, 0.3]
"""
LONE = """
data = { generator = "teacher", rows = 4096, inputs = 200 }
model = { hidden = [384, 384] }
train = { epochs = 20, batch_size = 256, precision = "f32" }
"""
CATEGORY = """
data = { path = "category.csv", target = "y", task = "regression" }
model = { hidden = [32] }
train = { epochs = 10, batch_size = 2048, seeds = 2 }
sweep.train.learning_rate = { log = [1e-3, 1e-2], count = 8 }
"""
RATES = "sweep.train.learning_rate = { log = [1e-4, 1e-2], count = 16 }\n"
OPTIONS = {
    "batch size 1": ["train.batch_size=1"],
    "dropout": ["train.dropout=0.2"],
    "clipping": ["train.clip_norm=1"],
    "patience that never ends a run": ["train.patience=100000"],
    "cosine schedule": ["train.schedule=cosine"],
    "5 folds for 5 seeds": ["data.folds=5", "train.seeds=1"],
    "a split for each seed": ["data.seed=run"],
    "every epoch in the curves": ["output.curve_points=all"],
    "no two shapes alike": ["train.learning_rate=1e-3", "train.seeds=1", "sweep.model.hidden.0={linear=[1,80],step=1}"],
    "most runs diverge": ["train.optimizer=sgd", "sweep.train.learning_rate={log=[0.1,1e15],count=16}"],
}


class Bench:
    def __init__(self, binary: str, folder: Path) -> None:
        self.binary, self.folder = binary, folder
        self.out = folder / "out"
        self.peak_megabytes = 0.0

    def time(self, *line: str) -> float:
        peak, start = self.folder / "peak", time.perf_counter()
        subprocess.run(["time", "-f%M", "-o", str(peak), *line], check=True, stdout=subprocess.DEVNULL)
        seconds = time.perf_counter() - start
        self.peak_megabytes = int(peak.read_text()) / 1000
        return seconds

    def seconds(self, toml: str, *settings: str, command: str = "run", jobs: int = 2, repeats: int = 3) -> float:
        """The best time of the whole process, from an empty results folder and with no report."""
        experiment = self.folder / "experiment.toml"
        experiment.write_text(toml)
        overrides = [f"--set={setting}" for setting in ("output.report=false", *settings)]
        line = [self.binary, command, str(experiment), f"--out={self.out}", f"--jobs={jobs}", "--quiet", *overrides]
        timings = []
        for _ in range(repeats):
            shutil.rmtree(self.out, ignore_errors=True)
            timings.append(self.time(*line))
        return min(timings)


def optuna_trials_per_second() -> float:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study, trials = optuna.create_study(sampler=optuna.samplers.RandomSampler(0)), 5000
    start = time.perf_counter()
    study.optimize(lambda trial: sum(trial.suggest_float(name, 1e-3, 1, log=True) for name in "ab"), trials)
    return trials / (time.perf_counter() - start)


def scale(bench: Bench) -> None:
    peer = optuna_trials_per_second()
    print(f"Optuna's random sampler: {peer:.0f} trials/s")
    for millions in (1, 10):
        rates = f"sweep.train.learning_rate={{log=[1e-3,1],count={1000 * millions}}}"
        seconds = bench.seconds(ONE_EPOCH, rates, repeats=1)
        ratio = millions * 1e6 / seconds / peer
        print(f"{millions} million runs: {seconds:.2f} s, {bench.peak_megabytes:.0f} MB, {ratio:.0f} times Optuna")
        print(f"  plan: {bench.seconds(ONE_EPOCH, rates, command='plan', repeats=1):.2f} s")


def formulas(bench: Bench) -> None:
    for command in ("plan", "run"):
        plain = bench.seconds(ONE_EPOCH, command=command)
        ratio = bench.seconds(FORMULA, command=command) / plain
        print(f"{command} a million runs whose rate is a formula: {ratio:.2f} of {plain:.2f} s")


def overheads(bench: Bench) -> None:
    small = (ROOT / "experiments/tutorial_b_truth_table.toml").read_text()
    print(f"a small experiment, with its report: {1000 * bench.seconds(small, 'output.report=true'):.0f} ms")
    plain = bench.seconds(LONG, NO_CURVES)
    print(f"default curves on 1,000 epochs: {bench.seconds(LONG) / plain:.2f} of {plain:.2f} s")
    xor = (ROOT / "benches/peer/xor.toml").read_text()
    with_curves = bench.seconds(xor.replace("curve_points = 0", ""), repeats=5)
    print(f"default curves on xor: {with_curves / bench.seconds(xor, repeats=5):.2f}")
    print(f"two threads against one: {bench.seconds(LONG, NO_CURVES, jobs=1) / plain:.2f}")
    full = bench.seconds(EARLY, NO_CURVES, "train.stop_at_loss=none")
    print(f"nine runs in ten stop at a tenth: {bench.seconds(EARLY, NO_CURVES) / full:.2f} of {full:.2f} s")


def options(bench: Bench) -> None:
    for name, data, epochs in (("wine", WINE, 600), ("digits", DIGITS, 15)):
        toml = data + f'model.hidden = [40]\ntrain = {{ epochs = {epochs}, seeds = 5, precision = "f32" }}\n' + RATES
        plain = bench.seconds(toml, NO_CURVES)
        print(f"{name}, 80 runs: {plain:.3f} s")
        for option, settings in OPTIONS.items():
            print(f"  {option}: {bench.seconds(toml, NO_CURVES, *settings, repeats=2) / plain:.2f}")


def clock(bench: Bench) -> None:
    for name, toml in (("a lone run", UPDATES), ("a pack of 16", UPDATES + RATES)):
        plain = bench.seconds(toml, jobs=1)
        print(f"{name}, 100,000 updates: {plain:.3f} s")
        for setting in ("train.epoch_steps=1", 'train.schedule="= (1 + cos(pi * step / steps)) / 2"'):
            print(f"  {setting}: {bench.seconds(toml, setting, jobs=1) / plain:.2f}")


def records(bench: Bench) -> None:
    plain = bench.seconds(LONG)
    print(f"512 runs with default curves: {plain:.2f} s")
    for record in ("learning_rate", "layer_grad_norms", "layer_weight_norms", "layer_activation_sds"):
        print(f"  {record}: {bench.seconds(LONG, f'output.record={record}') / plain:.2f}")
    plain = bench.seconds(EDGE)
    print(f"the edge of stability: {bench.seconds(EDGE, 'output.record=sharpness'):.2f} s; {plain:.2f} s unrecorded")


def loading(bench: Bench) -> None:
    import numpy as np
    import pandas as pd

    rng, path = np.random.default_rng(0), bench.folder / "table.csv"
    numbers = pd.DataFrame(rng.normal(size=(1_000_000, 20))).add_prefix("c")
    mixed = numbers.round(6).assign(c3=rng.choice(["red", "green", "blue"], len(numbers)))
    mixed["c5"] = mixed["c5"].mask(rng.random(len(mixed)) < 0.05)
    tables = {"a tenth of the rows": numbers[:100_000].round(6), "six decimals": numbers.round(6)}
    for name, table in (tables | {"17 digits": numbers, "a text column and gaps": mixed}).items():
        table.to_csv(path, index=False)
        ours = bench.seconds(f'data = {{ path = "{path}", target = "c19" }}', command="plan")
        theirs = min(timeit.repeat(lambda: pd.read_csv(path), number=1, repeat=3))
        print(f"{name}: {ours:.3f} s, {bench.peak_megabytes:.0f} MB; pandas {theirs:.3f} s")


def streams(bench: Bench) -> None:
    for name, (seeds, rows, settings) in STREAMS.items():
        seconds = bench.seconds(STREAM, NO_CURVES, f"train.seeds={seeds}", f"train.steps={rows}", *settings, jobs=1)
        print(f"a stream of 128 inputs, {name}: {1e9 * seconds / (seeds * rows):.0f} ns a row")
    for power in (5, 8):
        settings = ["data.inputs=8", "train.batch_size=100", f"train.steps={10**power // 100}", "train.epoch_steps=10"]
        seconds = bench.seconds(STREAM, *settings, repeats=1)
        print(f"a stream of 10^{power} rows: {seconds:.2f} s, {bench.peak_megabytes:.1f} MB")


def threads(bench: Bench) -> None:
    for runs in (1, 3):
        times, tables = [], set()
        for jobs in (1, 2):
            times.append(bench.seconds(LONE, f"train.seeds={runs}", jobs=jobs))
            tables.add((bench.out / "curves.csv").read_bytes())
        if len(tables) > 1:
            sys.exit("the threads changed a curve")
        print(f"{runs} of 200-384-384-1: {times[0]:.3f} s, on 2 threads {times[0] / times[1]:.2f} times as fast")


def levels(bench: Bench) -> None:
    for count in (100, 1000, 10_000):
        rows = (f"level{row * 7919 % count},{row % 89},{row % 97},{row % 13}\n" for row in range(100_000))
        (bench.folder / "category.csv").write_text("kind,a,b,y\n" + "".join(rows))
        print(f"a category of {count} levels: {bench.seconds(CATEGORY):.3f} s, {bench.peak_megabytes:.0f} MB")


PARTS = {
    part.__name__: part
    for part in (scale, formulas, overheads, options, clock, records, loading, streams, threads, levels)
}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[2:] or PARTS:
            PARTS[name](Bench(sys.argv[1], Path(folder)))


if __name__ == "__main__":
    main()
