"""What gradsweep's curves hold at one epoch of one run, under the names of their columns."""

import jax
import jax.numpy as jnp
from network import ACTIVATIONS, Layers, Network
from sharpness import sharpness

Splits = dict[str, tuple[jax.Array, jax.Array]]
Metrics = dict[str, jax.Array]


def losses(network: Network, splits: Splits, params: Layers, statistics: Layers) -> Metrics:
    return {f"{name}_loss": network.split_loss(params, statistics, x, y) for name, (x, y) in splits.items()}


def curve_point(network: Network, splits: Splits, params: Layers, statistics: Layers) -> Metrics:
    point: Metrics = {}
    for split, (x, y) in splits.items():
        sums, _ = network.forward(params, statistics, x, trains=False)
        scores = (_class_scores if network.w.output == "softmax" else _regression_scores)(network, sums, y)
        point |= {f"{split}_{name}": value for name, value in {"loss": network.loss(sums, y), **scores}.items()}
    if network.w.sharpness:
        point["sharpness"] = sharpness(lambda p: network.split_loss(p, statistics, *splits["train"]), params)
    return point


def _class_scores(network: Network, sums: jax.Array, y: jax.Array) -> Metrics:
    rows, units = network.arrangement.row_axis, network.arrangement.unit_axis
    # XLA's argmax is slow on a CPU, and the loss needs this maximum anyway.
    hits = jnp.where(sums >= sums.max(units, keepdims=True), y, 0).sum(rows)
    return {"accuracy": hits.sum(0) / y.shape[rows], "balanced_accuracy": (hits / y.sum(rows)).mean(0)}


def _regression_scores(network: Network, sums: jax.Array, y: jax.Array) -> Metrics:
    errors = ACTIVATIONS[network.w.output](sums) - y
    mse = (errors**2).mean(axis=(0, 1))
    r2 = 1 - mse / y.var(network.arrangement.row_axis).mean()
    return {"rmse": jnp.sqrt(mse), "mae": jnp.abs(errors).mean(axis=(0, 1)), "r2": r2}
