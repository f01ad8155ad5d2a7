"""Compares halving by 3 with the full grid of digits.toml, on 10 splits of the data.

Usage: halving.py GRADSWEEP
"""

import statistics
import tempfile
from pathlib import Path

from harness import HERE, best_loss, binary, run, table

SPLIT_SEEDS = range(10)
HALVING: dict[str, object] = {"search.halving": 3, "search.min_epochs": 5}


def measure(gradsweep: str, settings: dict[str, object]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch)
        seconds = run(gradsweep, HERE / "digits.toml", out, settings)
        epochs = sum(int(row["epochs"]) for row in table(out / "runs.csv"))
        return {"epochs": epochs, "seconds": seconds, "winner's val_loss": best_loss(out)}


def main() -> None:
    gradsweep = binary(__doc__)
    pairs = [
        (measure(gradsweep, {"data.seed": seed}), measure(gradsweep, {"data.seed": seed} | HALVING))
        for seed in SPLIT_SEEDS
    ]
    print("| Median | Full grid | Halving | Ratio | Its range |\n|---|---|---|---|---|")
    for name in pairs[0][0]:
        full, halved = (statistics.median(pair[side][name] for pair in pairs) for side in (0, 1))
        ratios = [second[name] / first[name] for first, second in pairs]
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
        print(f"| {name} | {full:.4g} | {halved:.4g} | {statistics.median(ratios):.2f} | {spread} |")


if __name__ == "__main__":
    main()
