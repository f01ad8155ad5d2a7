"""Times gradsweep, as a whole process, beside the training time of peer.py on the same experiments.

Usage: compare.py GRADSWEEP [EXPERIMENT.toml...]     (default: the files beside this one)
Needs requirements.txt, and Debian's dataset-fashion-mnist for fashion.toml.
GRADSWEEP_SIMD=avx2 holds both sides to AVX2. gradsweep writes its report only where a file says `report = true`.
The two sides draw other random starts, so their medians agree roughly, not exactly. It fails if they do not.
"""

import csv
import json
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path

HERE = Path(__file__).resolve().parent
REPEATS = 3
# XLA can hang when its devices and its kernels wait for the same threads.
PEER_SECONDS = 300
# Neither side's median may be above FACTOR times the other's, plus SLACK.
FACTOR = 1.5
SLACK = 1e-3


def stage(scratch: Path) -> None:
    """Lays out `bench/` beside a `data/` that also holds Fashion-MNIST."""
    listed = subprocess.run(["dpkg", "-L", "dataset-fashion-mnist"], check=False, capture_output=True, text=True)
    fashion = [Path(line) for line in listed.stdout.splitlines() if line.endswith("ubyte.gz")]
    (scratch / "bench").mkdir()
    (scratch / "data").mkdir()
    for file in [*(HERE.parents[1] / "experiments" / "data").iterdir(), *fashion]:
        (scratch / "data" / file.name).symlink_to(file)


def processor() -> str:
    """With its family and model, since a virtual machine gives every generation one name."""
    lines = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    facts = {key.strip(): value.strip() for key, _, value in lines}
    if "cpu family" not in facts:
        return platform.machine()
    return f"{facts['model name']} (family {facts['cpu family']}, model {facts['model']})"


def level(binary: str, out: Path) -> str:
    """The one that gradsweep says it has used."""
    run(binary, HERE / "xor.toml", out, "train.epochs=0", "train.seeds=1", "output.report=false")
    return json.loads((out / "manifest.json").read_text())["simd"]


def run(binary: str, experiment: Path, out: Path, *settings: str) -> float:
    shutil.rmtree(out, ignore_errors=True)
    command: list[str | Path] = [binary, "run", experiment, "--out", out, "--quiet", *(f"--set={s}" for s in settings)]
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def time_gradsweep(binary: str, experiment: Path, out: Path) -> dict:
    wants_report = tomllib.loads(experiment.read_text()).get("output", {}).get("report")
    settings = [] if wants_report else ["output.report=false"]
    seconds = min(run(binary, experiment, out, *settings) for _ in range(REPEATS))
    with open(out / "runs.csv", newline="") as table:
        runs = {row["run"]: row for row in csv.DictReader(table)}
    curve = set()
    if (out / "curves.csv").exists():
        with open(out / "curves.csv", newline="") as table:
            for row in csv.DictReader(table):
                curve.add(int(row["epoch"]))
                runs[row["run"]] |= row
    return {"seconds": seconds, "runs": list(runs.values()), "curve": sorted(curve)}


def time_peer(binary: str, experiment: Path) -> dict:
    command: list[str | Path] = [sys.executable, "-B", HERE / "peer.py", binary, experiment, str(REPEATS)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE, timeout=PEER_SECONDS).stdout)


def median(runs: list[dict], metric: str) -> float:
    return statistics.median(float(row[metric] or "inf") for row in runs)


def differences(ours: dict, peer: dict) -> list[str]:
    """Signs that the two sides have not done the same work."""
    found = []
    if len(ours["runs"]) != peer["runs"]:
        found.append(f"{len(ours['runs'])} runs against the peer's {peer['runs']}")
    if ours["curve"] != peer["curve"]:
        found.append(f"curves at the epochs {ours['curve']} against the peer's {peer['curve']}")
    for metric, theirs in peer["medians"].items():
        own = median(ours["runs"], metric)
        # Written so that two infinities fail too.
        if not abs(own - theirs) <= (FACTOR - 1) * min(abs(own), abs(theirs)) + SLACK:
            found.append(f"median {metric} {own:.4g} against the peer's {theirs:.4g}")
    return found


def main() -> None:
    binary, ratios, faults = sys.argv[1], [], []
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        stage(scratch)
        print(f"{processor()}, {len(os.sched_getaffinity(0))} cores, {level(binary, scratch / 'out')}")
        print("workload runs gradsweep_s jax_s ratio gradsweep_loss jax_loss arrangement", flush=True)
        for source in [Path(name) for name in sys.argv[2:]] or sorted(HERE.glob("*.toml")):
            experiment = Path(shutil.copyfile(source, scratch / "bench" / source.name))
            ours, peer = time_gradsweep(binary, experiment, scratch / "out"), time_peer(binary, experiment)
            faults += [f"{source.stem}: {difference}" for difference in differences(ours, peer)]
            ratios.append(peer["seconds"] / ours["seconds"])
            times = f"{ours['seconds']:.3f} {peer['seconds']:.3f} {ratios[-1]:.2f}"
            losses = f"{median(ours['runs'], 'train_loss'):.3g} {peer['medians']['train_loss']:.3g}"
            print(source.stem, peer["runs"], times, losses, peer["arrangement"], flush=True)
    if faults:
        sys.exit("\n".join(faults))
    print(f"geometric mean {statistics.geometric_mean(ratios):.2f}, least {min(ratios):.2f}")


if __name__ == "__main__":
    main()
