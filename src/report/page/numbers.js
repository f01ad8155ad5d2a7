"use strict";

/** Four significant digits, as the command prints them. */
function rounded(number) {
  const size = Math.abs(number);
  const short = Number(number.toPrecision(4));
  return size === 0 || (size >= 1e-4 && size < 1e6) ? String(short) : short.toExponential().replace("+", "");
}
