"""Times gradsweep, as a whole process, beside the training time of peer.py on the same experiments.

Usage: compare.py GRADSWEEP [EXPERIMENT.toml...]     (default: the files beside this one)
Needs requirements.txt, and Debian's dataset-fashion-mnist for fashion.toml.
The two sides draw other random starts, so their median losses agree roughly, not exactly.
"""

import csv
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
REPEATS = 3


def stage(scratch: Path) -> None:
    """Lays out `bench/` beside a `data/` that also holds Fashion-MNIST."""
    listed = subprocess.run(["dpkg", "-L", "dataset-fashion-mnist"], check=False, capture_output=True, text=True)
    fashion = [Path(line) for line in listed.stdout.splitlines() if line.endswith("ubyte.gz")]
    (scratch / "bench").mkdir()
    (scratch / "data").mkdir()
    for file in [*(HERE.parents[1] / "experiments" / "data").iterdir(), *fashion]:
        (scratch / "data" / file.name).symlink_to(file)


def time_gradsweep(binary: str, experiment: Path, out: Path) -> dict:
    timings = []
    for _ in range(REPEATS):
        shutil.rmtree(out, ignore_errors=True)
        command: list[str | Path] = [binary, "run", experiment, "--out", out, "--quiet", "--set", "output.report=false"]
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        timings.append(time.perf_counter() - start)
    with open(out / "runs.csv", newline="") as table:
        losses = [float(row["train_loss"] or "inf") for row in csv.DictReader(table)]
    return {"seconds": min(timings), "runs": len(losses), "loss": statistics.median(losses)}


def time_peer(experiment: Path) -> dict:
    command: list[str | Path] = [sys.executable, "-B", HERE / "peer.py", experiment, str(REPEATS)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def main() -> None:
    ratios = []
    print("workload runs gradsweep_s jax_s ratio gradsweep_loss jax_loss")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        stage(scratch)
        for source in [Path(name) for name in sys.argv[2:]] or sorted(HERE.glob("*.toml")):
            experiment = Path(shutil.copyfile(source, scratch / "bench" / source.name))
            ours, peer = time_gradsweep(sys.argv[1], experiment, scratch / "out"), time_peer(experiment)
            if ours["runs"] != peer["runs"]:
                sys.exit(f"{source.stem}: {ours['runs']} runs against the peer's {peer['runs']}")
            if not ours["loss"] <= 2 * peer["loss"] + 1e-3:
                sys.exit(f"{source.stem}: median loss {ours['loss']} against the peer's {peer['loss']}")
            ratios.append(peer["seconds"] / ours["seconds"])
            times = f"{ours['seconds']:.3f} {peer['seconds']:.3f} {ratios[-1]:.2f}"
            print(source.stem, ours["runs"], times, f"{ours['loss']:.3g} {peer['loss']:.3g}", flush=True)
    print(f"geometric mean {statistics.geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    main()
