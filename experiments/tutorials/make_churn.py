"""Writes a synthetic customer export beside this file: 20,000 rows with blanks, categories and 8% positives.

churn.csv has the labels, churn_shuffled.csv has them shuffled, and churn_new.csv has 100 unlabelled rows with
the columns in another order.
"""

import csv
import math
import random
from pathlib import Path

COLUMNS = ["customer_id", "plan", "region", "tenure_months", "monthly_spend", "support_calls", "churned"]


def customer_rows(number: int, rng: random.Random) -> list[dict[str, object]]:
    plan, region = rng.choice(["basic", "plus", "pro"]), rng.choice(["north", "south", "east", "west"])
    tenure, spend = rng.randint(1, 60), rng.lognormvariate(3.5, 0.5)
    rows = []
    for month in range(4):
        calls = int(rng.expovariate(0.7))
        risk = -3.27 + 0.7 * calls - 0.05 * tenure + 1.2 * (plan == "basic") + 0.03 * abs(spend - 40)
        churned = "yes" if rng.random() < 1 / (1 + math.exp(-risk)) else "no"
        shown_spend, shown_region = (round(spend, 2), region) if rng.random() > 0.05 else ("", "")
        cells = [f"C{number:05}", plan, shown_region, tenure + month, shown_spend, calls, churned]
        rows.append(dict(zip(COLUMNS, cells, strict=True)))
    return rows


def write(name: str, columns: list[str], rows: list[dict[str, object]]) -> None:
    with Path(__file__).with_name(name).open("w", newline="") as file:
        writer = csv.DictWriter(file, columns, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)


def main() -> None:
    rng = random.Random(0)
    rows = [row for number in range(5025) for row in customer_rows(number, rng)]
    known, new = rows[:20_000], rows[20_000:]
    labels = rng.sample([row["churned"] for row in known], len(known))
    write("churn.csv", COLUMNS, known)
    write("churn_shuffled.csv", COLUMNS, [row | {"churned": label} for row, label in zip(known, labels, strict=True)])
    write("churn_new.csv", COLUMNS[-2::-1], new)


if __name__ == "__main__":
    main()
