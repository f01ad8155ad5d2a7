"""Uses the report's page in headless Chromium: sorts, filters, opens a run, and allows no error and no request.

Usage: python check_report.py PATH_TO_GRADSWEEP
Needs playwright, and `chromium` on the PATH.
"""

import csv
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Browser, Error, Page, expect, sync_playwright

Row = dict[str, str]

MARKUP = "</script><img src=x onerror=alert(1)>"
EXPERIMENT = f"""
description = "{MARKUP}"
data = {{ generator = "linear", rows = 40, validation = 0.25 }}
train = {{ optimizer = "sgd", epochs = 30, seeds = 4 }}
sweep.train.learning_rate = [0.001, 0.01, 0.1, 30]

[cases.kind]
plain.train.momentum = 0
"{MARKUP}".train.momentum = 0.5
"""


def shown_runs(page: Page) -> list[str]:
    return page.locator("#runs .run th").all_inner_texts()


def ids(runs: list[Row]) -> list[str]:
    return [run["run"][:8] for run in runs]


def sorts(page: Page, runs: list[Row]) -> None:
    page.get_by_role("button", name="Show more").click()
    heading = page.locator("#runs thead").get_by_role("button", name="val_loss")
    finite = sorted((run for run in runs if run["status"] != "diverged"), key=lambda run: float(run["val_loss"]))
    assert 0 < len(finite) < len(runs)
    heading.click()
    assert shown_runs(page)[: len(finite)] == ids(finite)
    heading.click()
    assert shown_runs(page)[-len(finite) :] == ids(finite[::-1])
    expect(page.locator("[aria-sort=descending]")).to_have_text("val_loss")


def filters(page: Page, runs: list[Row]) -> None:
    conditions: dict[str, Callable[[Row], bool]] = {
        "diverged": lambda run: run["status"] == "diverged",
        "plain learning_rate=0.01": lambda run: run["kind"] == "plain" and run["train.learning_rate"] == "0.01",
        "val_loss < 0.1 seed=2": lambda run: float(run["val_loss"]) < 0.1 and run["seed"] == "2",
    }
    for words, holds in conditions.items():
        page.get_by_label("Filter").fill(words)
        wanted = ids([run for run in runs if holds(run)])
        assert wanted and sorted(shown_runs(page)) == sorted(wanted), words
    page.get_by_label("Filter").fill("no such thing")
    expect(page.locator("#matches")).to_have_text(f"0 of {len(runs)}")


def opens_a_run_by_keyboard(page: Page, _runs: list[Row]) -> None:
    page.locator("#runs thead button").last.focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator(".opened canvas")).to_be_visible()
    page.locator(".opened .u-over").hover()
    expect(page.locator(".opened .u-value").first).to_have_text("15")
    page.keyboard.press("Enter")
    expect(page.locator(".opened")).to_have_count(0)


def opens_a_diverged_run(page: Page, _runs: list[Row]) -> None:
    page.get_by_label("Filter").fill("diverged")
    page.locator("#runs .run").first.click()
    expect(page.locator(".opened canvas")).to_be_visible()


def shows_values_on_hover(page: Page, _runs: list[Row]) -> None:
    page.locator("figure g[data-tip*='rate = 0.01, '], figure g[data-tip*='rate = 0.01:']").first.hover()
    expect(page.get_by_role("tooltip")).to_contain_text("val_loss")
    page.locator("figure.wide .frame").first.hover(force=True)
    expect(page.get_by_role("tooltip")).to_contain_text("epoch ≈")


def keeps_names_as_text(page: Page, _runs: list[Row]) -> None:
    expect(page.locator("h1")).to_have_text(MARKUP)
    expect(page.locator("#runs td", has_text=MARKUP).first).to_be_visible()
    expect(page.locator("img")).to_have_count(0)


def keeps_text_inside_its_figure(page: Page, _runs: list[Row]) -> None:
    clipped = page.evaluate(
        """[...document.querySelectorAll("figure text")].filter((text) => {
            const [inner, outer] = [text, text.closest("svg[role]")].map((node) => node.getBoundingClientRect());
            return inner.left < outer.left || inner.right > outer.right || inner.bottom > outer.bottom;
        }).map((text) => text.textContent)"""
    )
    assert clipped == [], clipped


def suits_a_phone_in_the_dark(page: Page, _runs: list[Row]) -> None:
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    page.locator("#runs .run button").first.click()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    expect(page.locator("figure .paper").first).not_to_have_css("fill", "rgb(255, 255, 255)")


CHECKS = [
    sorts,
    filters,
    opens_a_run_by_keyboard,
    opens_a_diverged_run,
    shows_values_on_hover,
    keeps_names_as_text,
    keeps_text_inside_its_figure,
    suits_a_phone_in_the_dark,
]


def use(browser: Browser, results: Path, check: Callable[[Page, list[Row]], None]) -> None:
    address = (results / "report.html").as_uri()
    troubles: list[str] = []
    requests: list[str] = []
    with browser.new_context(offline=True) as context, (results / "runs.csv").open(newline="") as runs:
        page = context.new_page()
        page.on("console", lambda message: troubles.append(message.text))
        page.on("pageerror", lambda error: troubles.append(error.message))
        page.on("dialog", lambda dialog: troubles.append(dialog.message))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        check(page, list(csv.DictReader(runs)))
    assert troubles == [], troubles
    assert [url for url in requests if not url.startswith("data:")] == [address], requests


def main() -> int:
    chromium = shutil.which("chromium")
    if len(sys.argv) != 2 or chromium is None:
        print(__doc__, file=sys.stderr)
        return 2
    failed = 0
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        experiment, results = Path(folder, "e.toml"), Path(folder, "out")
        experiment.write_text(EXPERIMENT)
        subprocess.run(
            [Path(sys.argv[1]).resolve(), "run", experiment, "--out", results], check=True, stdout=subprocess.PIPE
        )
        # Chromium refuses to start as root with its sandbox.
        browser = playwright.chromium.launch(executable_path=chromium, chromium_sandbox=os.geteuid() != 0)
        for check in CHECKS:
            try:
                use(browser, results, check)
            except (AssertionError, Error) as error:
                print(f"FAILED {check.__name__}: {error!r}")
                failed += 1
    print(f"{len(CHECKS) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
