"""Checks that other people's readers accept what gradsweep writes: pandas, JSON Schema validators and XML parsers.

Usage: check_formats.py GRADSWEEP
"""

import json
import sys
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pandas as pd
from harness import gradsweep, run_checks

ROOT = Path(__file__).resolve().parents[2]


def experiments_fit_the_schema(scratch: Path) -> None:
    schema = json.loads(gradsweep(scratch, "schema"))
    jsonschema.Draft7Validator.check_schema(schema)
    validator = jsonschema.Draft7Validator(schema)
    for path in [*ROOT.glob("experiments/**/*.toml"), *ROOT.glob("tests/conformance/*.toml")]:
        validator.validate(tomllib.loads(path.read_text()))
    for wrong in ["train.learning_rte = 1", "train.batch_size = 0", "sweep.train.optimizer = ['sdg']"]:
        assert not validator.is_valid(tomllib.loads(wrong)), wrong


def tables_load_in_pandas(scratch: Path) -> None:
    gradsweep(
        scratch, "run", ROOT / "experiments/tutorials/sizes.toml", "--set", "train.epochs=10", "--out", scratch / "out"
    )
    runs, summary, curves = (pd.read_csv(scratch / "out" / f"{name}.csv") for name in ("runs", "summary", "curves"))
    assert len(runs) == runs["run"].nunique() == curves["run"].nunique() == 1360
    assert (runs["status"] == "diverged").any() and runs["val_loss"].dtype == float
    assert list(summary[summary["rank"] == 1]["data.inputs"]) == [2, 8, 32, 128]
    sound = summary[summary["diverged"] == 0].set_index("config")
    losses = runs.groupby("config")["val_loss"].agg(["mean", "std"]).loc[sound.index]
    assert ((losses["mean"] / sound["val_loss_mean"] - 1).abs() < 1e-9).all()
    assert ((losses["std"] / sound["val_loss_sd"] - 1).abs() < 1e-9).all()
    assert pd.read_json(scratch / "out/trace.jsonl", lines=True)["run"].nunique() == 1360


def junit_is_well_formed(scratch: Path) -> None:
    gradsweep(scratch, "check", ROOT / "experiments/xor.toml", "--junit", scratch / "checks.xml")
    assert len(ElementTree.parse(scratch / "checks.xml").findall("testsuite/testcase")) == 2


if __name__ == "__main__":
    checks = [experiments_fit_the_schema, tables_load_in_pandas, junit_is_well_formed]
    sys.exit(run_checks({check.__name__: check for check in checks}))
