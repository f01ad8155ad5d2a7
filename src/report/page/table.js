// The table of runs: sorting, filtering, and a run's curves. Text reaches the page only as text nodes.
"use strict";
{
  const { columns, losses, rows } = JSON.parse(document.getElementById("data").textContent);
  const [table, filter, matches, more] = ["runs", "filter", "matches", "more"].map((id) => document.getElementById(id));
  const PAGE_ROWS = 25;
  const view = { column: 1, direction: 1, shown: PAGE_ROWS };
  const COMPARISONS = {
    "<=": (a, b) => a <= b,
    ">=": (a, b) => a >= b,
    "<": (a, b) => a < b,
    ">": (a, b) => a > b,
  };

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  const numberOf = (cell) => (typeof cell === "number" ? cell : ({ inf: Infinity, "-inf": -Infinity }[cell] ?? NaN));
  const textOf = (cell) =>
    typeof cell === "number" && !Number.isSafeInteger(cell) ? rounded(cell) : String(cell ?? "");

  /** Numbers come before text, and empty cells last in either direction. */
  function compare(first, second) {
    const [a, b] = [first.cells[view.column], second.cells[view.column]];
    if (a === null || b === null) return (a === null) - (b === null);
    const [aIsText, bIsText] = [a, b].map((cell) => Number.isNaN(numberOf(cell)));
    const order =
      aIsText && bIsText ? a.localeCompare(b, "en", { numeric: true }) : aIsText - bIsText || numberOf(a) - numberOf(b);
    return view.direction * order || 0;
  }

  /** `column=value` or `column<number`, where the end of a column's name will do; any other word is looked for. */
  function condition(word) {
    const [, name, operator, wanted] = word.match(/^(.+?)(<=|>=|<|>|=)(.+)$/) ?? [];
    const names = columns.map((column) => column.toLowerCase());
    const column = names.includes(name) ? names.indexOf(name) : names.findIndex((full) => name && full.endsWith(name));
    if (column < 0) return (cells) => cells.some((cell) => textOf(cell).toLowerCase().includes(word));
    if (operator !== "=") return (cells) => COMPARISONS[operator](numberOf(cells[column]), Number(wanted));
    return (cells) =>
      cells[column] === Number(wanted) || textOf(cells[column]).toLowerCase().replaceAll(" ", "") === wanted;
  }

  /** The logarithms of round losses between two logarithms. */
  function lossTicks(low, high) {
    const span = high - low;
    if (span < 0.7) return [0.1, 0.5, 0.9].map((share) => low + share * span);
    const [factors, step] = [span < 2.5 ? [1, 2, 5] : [1], Math.ceil(span / 7)];
    const decades = Array.from({ length: span / step + 2 }, (_, place) => Math.floor(low) + place * step);
    return decades
      .flatMap((decade) => factors.map((factor) => decade + Math.log10(factor)))
      .filter((at) => at >= low && at <= high);
  }

  /** It plots the losses' logarithms, since uPlot's own log scale has no place for 0. */
  function plot([epochs, ...curves], holder) {
    const positive = curves.flat().filter((loss) => loss > 0);
    const zero = positive.length ? Math.floor(Math.log10(Math.min(...positive))) - 1 : 0;
    const hasZero = curves.flat().includes(0);
    const position = (loss) => (typeof loss !== "number" ? null : loss > 0 ? Math.log10(loss) : zero);
    const label = (at) => (!hasZero || at > zero ? rounded(10 ** at) : at === zero ? "0" : "");
    const colour = (name) => () => getComputedStyle(holder).getPropertyValue(name);
    const axis = { stroke: colour("--ink"), grid: { stroke: colour("--rule"), width: 1 }, ticks: { show: false } };
    const series = (curve, place) => ({
      label: losses[place],
      stroke: colour(`--series-${place}`),
      width: 2,
      dash: place ? [7, 4] : [],
      value: (_, __, ___, point) => textOf(curve[point]) || "–",
    });
    const options = {
      width: Math.min(720, table.parentNode.clientWidth - 20),
      height: 260,
      scales: { x: { time: false } },
      series: [{ label: "epoch" }, ...curves.map(series)],
      axes: [
        axis,
        {
          ...axis,
          size: 72,
          splits: (_, __, low, high) => lossTicks(low, high),
          values: (_, splits) => splits.map(label),
        },
      ],
    };
    new uPlot(options, [epochs, ...curves.map((curve) => curve.map(position))], holder);
  }

  function toggle(row, line, button) {
    const wasOpen = button.ariaExpanded === "true";
    button.ariaExpanded = String(!wasOpen);
    if (wasOpen) return line.nextSibling.remove();
    const hasCurve = row.curves[0].length > 0;
    const command = `gradsweep show . ${row.cells[0]}${hasCurve ? "" : " --replay"}`;
    const holder = element(
      "div",
      {},
      element("p", {}, hasCurve ? "More: " : "No curve was stored. To print it: ", element("code", {}, command)),
    );
    line.after(element("tr", { className: "opened" }, element("td", { colSpan: columns.length }, holder)));
    if (hasCurve) plot(row.curves, holder);
  }

  function lineOf(row) {
    const button = element("button", { type: "button", ariaExpanded: "false" }, row.cells[0].slice(0, 8));
    const cells = row.cells.slice(1).map((cell) => element("td", { title: cell ?? "" }, textOf(cell)));
    const line = element("tr", { className: "run" }, element("th", { scope: "row" }, button), ...cells);
    line.onclick = () => toggle(row, line, button);
    return line;
  }

  function render() {
    const words = filter.value
      .toLowerCase()
      .replace(/\s*(<=|>=|<|>|=)\s*/g, "$1")
      .split(/\s+/);
    const conditions = words.filter(Boolean).map(condition);
    const found = rows.filter((row) => conditions.every((holds) => holds(row.cells))).sort(compare);
    table.tBodies[0].replaceChildren(...found.slice(0, view.shown).map(lineOf));
    headings.forEach((heading, column) => {
      heading.ariaSort = column !== view.column ? null : view.direction > 0 ? "ascending" : "descending";
    });
    matches.textContent = `${found.length} of ${rows.length}`;
    more.hidden = found.length <= view.shown;
  }

  const headings = columns.map((name, column) => {
    const onclick = () => {
      Object.assign(view, { column, direction: column === view.column ? -view.direction : 1 });
      render();
    };
    return element("th", { scope: "col" }, element("button", { type: "button", onclick }, name));
  });
  table.tHead.append(element("tr", {}, ...headings));
  filter.oninput = render;
  more.onclick = () => {
    view.shown *= 4;
    render();
  };
  render();
}
