"""The ways to lay a sweep out for XLA. Which is fastest depends on the shapes, so the peer tries several."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import jax
from workload import Workload

Layout = Literal["rows", "units", "lanes"]
# What XLA hands to YNNPACK. Its default includes reductions, which on small arrays can be several times slower there.
LIBRARY_OPTIONS = {
    "dots": {"xla_cpu_experimental_ynn_fusion_type": "LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT"},
    "default": {},
    "none": {"xla_cpu_experimental_ynn_fusion_type": ""},
}


@dataclass(frozen=True)
class Arrangement:
    """`chunk` runs train together, with activations in one of these layouts:

    rows   [run, row, unit], by vmap
    units  [run, unit, row], by vmap: SIMD goes along the rows, which suits narrow layers
    lanes  [row, unit, run]: SIMD goes along the runs, and products are broadcast and summed

    A chunk of one has no axis of runs.
    """

    layout: Layout
    chunk: int
    library: str = "dots"

    def __str__(self) -> str:
        return f"{self.layout}/{self.chunk}/{self.library}"

    @property
    def row_axis(self) -> int:
        return 1 if self.layout == "units" else 0

    @property
    def unit_axis(self) -> int:
        return 1 - self.row_axis

    @property
    def is_mapped(self) -> bool:
        return self.layout != "lanes" and self.chunk > 1

    def orient(self, table: jax.Array) -> jax.Array:
        """From [row, column]."""
        return table.T if self.layout == "units" else table[..., None] if self.layout == "lanes" else table

    def stack(self, of_one_run: Callable, runs: Any) -> Any:
        """The results for each of `runs`, with the axis of runs in its place."""
        if self.layout != "lanes" and self.chunk == 1:
            return of_one_run(jax.tree.map(lambda array: array[0], runs))
        return jax.vmap(of_one_run, out_axes=0 if self.is_mapped else -1)(runs)

    def each_run(self, function: Callable) -> Callable:
        """Lets a function of one run take a chunk's arrays. Under `lanes` it must keep to the first two axes."""
        return jax.vmap(function) if self.is_mapped else function

    def spread(self, by_run: jax.Array) -> jax.Array:
        """A number for each run, to broadcast over its matrices."""
        return by_run[:, None, None] if self.is_mapped else by_run


def devices_for(w: Workload) -> int:
    """A lone run has one, and XLA's own threads share its products."""
    return min(jax.device_count(), len(w.runs.rates))


def arrangements(w: Workload) -> list[Arrangement]:
    """Those worth compiling for a network of this size."""
    share, extra = divmod(int((w.runs.folds == 0).sum()), devices_for(w))
    if extra:
        raise ValueError("each fold's runs must split evenly between the cores")
    weights = sum(layer[0].size for layer in w.runs.weights[w.categorical :])
    wanted: list[tuple[Layout, int]]
    if weights < 64:
        wanted = [("lanes", 32), ("lanes", 64), ("lanes", 256), ("rows", 128), ("units", 64)]
    elif weights < 256:
        wanted = [("lanes", 32), ("rows", 8), ("rows", 64), ("units", 1), ("units", 8), ("units", 64)]
    elif weights < 20_000:
        wanted = [("rows", 1), ("rows", 8), ("rows", 64), ("units", 1), ("units", 8), ("units", 64)]
    else:
        wanted = [("rows", 1), ("rows", 4), ("units", 1), ("units", 4)]
    if w.categorical:
        wanted.append(("rows", 1))
    if w.optimizer == "muon" or w.sharpness:
        # Both take one run's matrices whole.
        wanted = [(layout, chunk) for layout, chunk in wanted if layout != "lanes"]
    return list(dict.fromkeys(Arrangement(layout, _divisor(share, chunk)) for layout, chunk in wanted))


def _divisor(number: int, most: int) -> int:
    return max(divisor for divisor in range(1, most + 1) if number % divisor == 0)
