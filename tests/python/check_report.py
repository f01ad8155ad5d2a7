"""Uses the report's page in headless Chromium: sorts, filters, opens a run, and allows no error and no request.
It compares the values under the pointer with curves.csv.

Usage: python check_report.py PATH_TO_GRADSWEEP
Needs playwright, and `chromium` on the PATH.
"""

import csv
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Browser, Error, Page, expect, sync_playwright

Row = dict[str, str]
Check = Callable[[Page, list[Row]], None]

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
# Single rows make the losses jump, and there are too many epochs to draw them all.
NOISY = """
data = { generator = "linear", rows = 40, noise = 1, validation = 0.25 }
train = { optimizer = "sgd", batch_size = 1, epochs = 3000 }
output = { curve_points = "all", record = ["weights"] }

[cases.kind]
one.train = { learning_rate = 0.05, seeds = 1 }
four.train = { learning_rate = 0.02, seeds = 4 }
"""
LOSSES = ["train_loss", "val_loss"]

# Points at each pixel across the opened run's chart, and gives the epoch and the losses that its legend shows.
SWEEP_OPENED_RUN = """async (chart) => {
    const [box, readings] = [chart.getBoundingClientRect(), []];
    for (let x = 1; x < box.width; x++) {
        chart.dispatchEvent(new MouseEvent("mousemove", { clientX: box.left + x, clientY: box.top + 50, movementX: 1 }));
        await new Promise((done) => queueMicrotask(done));
        readings.push([...document.querySelectorAll(".opened .u-value")].map((cell) => cell.textContent));
    }
    return readings;
}"""
# Points all over a panel and along its lines, and gives the tips.
SWEEP_PANEL = """(frame) => {
    const tips = new Set();
    const point = (element, x, y) => {
        const at = new DOMPoint(x, y).matrixTransform(element.getScreenCTM());
        frame.dispatchEvent(new PointerEvent("pointermove", { clientX: at.x, clientY: at.y, bubbles: true }));
        tips.add(document.getElementById("tip").textContent);
    };
    const { width, height } = frame.getBBox();
    for (let x = 0; x < width; x += 20) for (let y = 0; y < height; y += 20) point(frame, x, y);
    for (const line of frame.parentNode.querySelectorAll(".line")) {
        for (let step = 0; step <= 150; step++) {
            const { x, y } = line.getPointAtLength((step / 150) * line.getTotalLength());
            point(line, x, y);
        }
    }
    return [...tips].filter(Boolean);
}"""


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


def assert_is_rounded(shown: str, exact: float, where: object) -> None:
    assert float(shown) == float(f"{exact:.3e}"), f"{shown} for {exact} at {where}"


def an_opened_run_shows_its_curve(page: Page, curves: list[Row]) -> None:
    for place, name in enumerate(shown_runs(page)):
        rows = {row["epoch"]: row for row in curves if row["run"].startswith(name)}
        page.locator("#runs .run").nth(place).click()
        chart = page.locator(".opened .u-over")
        chart.hover()
        readings = {tuple(reading) for reading in chart.evaluate(SWEEP_OPENED_RUN)}
        assert len(readings) > 300, len(readings)
        for epoch, *losses in readings:
            for loss, shown in zip(LOSSES, losses, strict=True):
                assert_is_rounded(shown, float(rows[epoch.replace(",", "")][loss]), (name, epoch, loss))
        page.locator("#runs .run").nth(place).click()


def a_run_holds_only_points_of_its_curve(page: Page, curves: list[Row]) -> None:
    """Also those that lie too close together to point at."""
    rows = {(row["run"], int(row["epoch"])): row for row in curves}
    for run in page.evaluate("JSON.parse(document.getElementById('data').textContent).rows"):
        epochs, *losses = run["curves"]
        assert 300 < len(epochs) < 1500
        for loss, values in zip(LOSSES, losses, strict=True):
            for epoch, shown in zip(epochs, values, strict=True):
                assert_is_rounded(shown, float(rows[run["cells"][0], epoch][loss]), (epoch, loss))


def figures_show_the_curves(page: Page, curves: list[Row]) -> None:
    rows: dict[tuple[str, str], list[Row]] = {}
    for row in curves:
        rows.setdefault((row["kind"], row["epoch"]), []).append(row)
    panels = page.locator("figure .panel").filter(has=page.locator(".x", has_text="epoch"))
    expect(panels).to_have_count(4)
    for panel in panels.all():
        tips = panel.locator(".frame").evaluate(SWEEP_PANEL)
        assert len(tips) > 100, tips
        for tip in tips:
            found = re.fullmatch(r"(.+?)(: the median of 4 runs)?\nepoch = (\d+)\n(\w+) = (\S+)", tip)
            assert found, tip
            line, is_median, epoch, label, shown = found.groups()
            column = line if label == "weight" else label
            runs = rows["four" if is_median else "one", epoch]
            assert_is_rounded(shown, statistics.median(float(run[column]) for run in runs), tip)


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


CHECKS: list[Check] = [
    sorts,
    filters,
    opens_a_run_by_keyboard,
    opens_a_diverged_run,
    shows_values_on_hover,
    keeps_names_as_text,
    keeps_text_inside_its_figure,
    suits_a_phone_in_the_dark,
]
# An experiment, the table that its checks are given, and those checks.
SUITES: list[tuple[str, str, list[Check]]] = [
    (EXPERIMENT, "runs.csv", CHECKS),
    (
        NOISY,
        "curves.csv",
        [an_opened_run_shows_its_curve, a_run_holds_only_points_of_its_curve, figures_show_the_curves],
    ),
]


def use(browser: Browser, table: Path, check: Check) -> None:
    address = table.with_name("report.html").as_uri()
    troubles: list[str] = []
    requests: list[str] = []
    with browser.new_context(offline=True) as context, table.open(newline="") as rows:
        page = context.new_page()
        page.on("console", lambda message: troubles.append(message.text))
        page.on("pageerror", lambda error: troubles.append(error.message))
        page.on("dialog", lambda dialog: troubles.append(dialog.message))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        check(page, list(csv.DictReader(rows)))
    assert troubles == [], troubles
    assert [url for url in requests if not url.startswith("data:")] == [address], requests


def main() -> int:
    chromium = shutil.which("chromium")
    if len(sys.argv) != 2 or chromium is None:
        print(__doc__, file=sys.stderr)
        return 2
    passed = failed = 0
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        # Chromium refuses to start as root with its sandbox.
        browser = playwright.chromium.launch(executable_path=chromium, chromium_sandbox=os.geteuid() != 0)
        for place, (text, table, checks) in enumerate(SUITES):
            experiment, results = Path(folder, "e.toml"), Path(folder, f"out-{place}")
            experiment.write_text(text)
            subprocess.run(
                [Path(sys.argv[1]).resolve(), "run", experiment, "--out", results], check=True, stdout=subprocess.PIPE
            )
            for check in checks:
                try:
                    use(browser, results / table, check)
                    passed += 1
                except (AssertionError, Error) as error:
                    print(f"FAILED {check.__name__}: {error!r}")
                    failed += 1
    print(f"{passed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
