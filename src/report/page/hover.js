// Shows what lies under the pointer in a figure.
"use strict";
{
  const tip = document.getElementById("tip");
  const REACH = 12;
  // Marks the point of a line whose values are shown.
  const ring = document.createElementNS("http://www.w3.org/2000/svg", "circle");
  ring.id = "ring";
  ring.setAttribute("r", 4);

  // The browser would show these too, late and without the values.
  for (const title of document.querySelectorAll("figure title")) {
    title.parentNode.dataset.tip = title.textContent;
    title.remove();
  }

  function axisValue(panel, axis, share) {
    if (!panel.dataset[axis]) return null;
    const [kind, low, high, zero] = panel.dataset[axis].split(" ");
    const position = Number(low) + share * (high - low);
    const value = kind !== "log" ? position : position < Number(zero) + 0.01 * (high - low) ? 0 : 10 ** position;
    const label = panel.querySelector(`.${axis}`).textContent;
    return `${label} ≈ ${rounded(Number(value.toPrecision(3)))}`;
  }

  /** How far `[x, y]` is from a line, and the nearest of its points that hold values, with those. */
  function nearestOnLine(line, [x, y]) {
    const parts = [...line.getAttribute("d").matchAll(/([ML])(\S+) ([^ML]+)/g)];
    const values = line.dataset.values?.split(" ") ?? [];
    const nearest = { line, distance: Infinity, pointDistance: Infinity };
    for (const [place, [, verb, ...end]] of parts.entries()) {
      const [toX, toY] = end.map(Number);
      const [fromX, fromY] = verb === "L" ? parts[place - 1].slice(2).map(Number) : [toX, toY];
      const [across, down] = [toX - fromX, toY - fromY];
      const along = Math.min(
        1,
        Math.max(0, ((x - fromX) * across + (y - fromY) * down) / (across ** 2 + down ** 2) || 0),
      );
      nearest.distance = Math.min(nearest.distance, Math.hypot(fromX + along * across - x, fromY + along * down - y));
      const pointDistance = Math.hypot(toX - x, toY - y);
      if (values[place]?.includes(",") && pointDistance < nearest.pointDistance) {
        Object.assign(nearest, { pointDistance, at: [toX, toY], values: values[place].split(",") });
      }
    }
    return nearest;
  }

  const bitmaps = new WeakMap();
  function pixelsOf(image) {
    if (!bitmaps.has(image)) {
      bitmaps.set(image, null);
      const source = new Image();
      source.onload = () => {
        const context = new OffscreenCanvas(source.width, source.height).getContext("2d");
        context.drawImage(source, 0, 0);
        const { width, height, data } = context.getImageData(0, 0, source.width, source.height);
        bitmaps.set(image, { width, height, colours: new Uint32Array(data.buffer) });
      };
      source.src = image.getAttribute("href");
    }
    return bitmaps.get(image);
  }

  /** Reads a bitmap's colour back through the colour bar. */
  function bitmapValue(panel, [across, down]) {
    const bar = panel.ownerSVGElement.querySelector(".bar");
    const image = panel.querySelector("image");
    const [map, ramp] = bar && image ? [pixelsOf(image), pixelsOf(bar.querySelector("image"))] : [];
    if (!map || !ramp) return null;
    const row = ramp.colours.indexOf(
      map.colours[Math.floor(down * map.height) * map.width + Math.floor(across * map.width)],
    );
    if (row < 0) return null;
    const knots = bar.dataset.knots.split(" ").map(Number);
    const place = (1 - row / Math.max(1, ramp.height - 1)) * (knots.length - 1);
    const [low, high, within] = [knots[Math.floor(place)], knots[Math.ceil(place)], place % 1];
    const value = low > 0 && high > 2 * low ? low * (high / low) ** within : low + (high - low) * within;
    return `${bar.lastElementChild.textContent} ≈ ${rounded(Number(value.toPrecision(2)))}`;
  }

  /** A bitmap holds no numbers, so these are read off its axes and its colours. */
  function describeBitmap(panel, frame, [x, y]) {
    const shares = [x / frame.width.baseVal.value, y / frame.height.baseVal.value];
    if (shares.some((share) => share < 0 || share >= 1)) return [];
    return [axisValue(panel, "x", shares[0]), axisValue(panel, "y", 1 - shares[1]), bitmapValue(panel, shares)];
  }

  function describeLine(panel, pointer) {
    const all = panel.querySelectorAll(".line[data-tip], .line[data-values]");
    const lines = [...all].map((line) => nearestOnLine(line, pointer));
    const [nearest] = lines.filter(({ distance }) => distance < REACH).sort((a, b) => a.distance - b.distance);
    if (!nearest?.values) return [nearest?.line.dataset.tip];
    ring.setAttribute("transform", `translate(${nearest.at})`);
    nearest.line.after(ring);
    const labels = [".x", ".y"].map((axis) => panel.querySelector(axis).textContent);
    return [nearest.line.dataset.tip, ...labels.map((label, axis) => `${label} = ${nearest.values[axis]}`)];
  }

  function describe(event) {
    ring.remove();
    const mark = event.target.closest("[data-tip]:not(.line)");
    if (mark) return mark.dataset.tip;
    const panel = event.target.closest(".panel");
    if (!panel) return "";
    const frame = panel.querySelector(".frame");
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(frame.getScreenCTM().inverse());
    const parts = panel.querySelector("image") ? describeBitmap(panel, frame, [x, y]) : describeLine(panel, [x, y]);
    return parts.filter(Boolean).join("\n");
  }

  function show(event) {
    tip.textContent = describe(event);
    tip.hidden = !tip.textContent;
    const room = document.documentElement.clientWidth - tip.offsetWidth - 8;
    tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, room))}px`;
    tip.style.top = `${scrollY + Math.min(event.clientY + 18, innerHeight - tip.offsetHeight - 8)}px`;
  }

  document.addEventListener("pointermove", show);
  document.addEventListener("pointerdown", show);
}
