"""What the checks in this folder share."""

import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path


def gradsweep(folder: Path, *arguments: object) -> str:
    """Runs in `folder` the program that the command line names, and returns its output."""
    command = [str(Path(sys.argv[1]).resolve()), *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(command)}: {done.stderr}")
    return done.stdout


def run_checks(checks: Mapping[str, Callable[[Path], None]]) -> int:
    """Gives each check a scratch folder, and returns the exit code."""
    if len(sys.argv) < 2:
        print(sys.modules["__main__"].__doc__, file=sys.stderr)
        return 2
    failed = 0
    for name, check in checks.items():
        with tempfile.TemporaryDirectory() as folder:
            try:
                check(Path(folder))
            except Exception:  # noqa: BLE001 (onnxruntime's errors have no common base)
                print(f"FAILED {name}: {traceback.format_exc()}")
                failed += 1
    print(f"{len(checks) - failed} passed, {failed} failed")
    return 1 if failed else 0
