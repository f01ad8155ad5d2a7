"""A whole sweep as one compiled program: a device for each core, and on each, one chunk of runs after another."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from arrangement import LIBRARY_OPTIONS, Arrangement, devices_for
from batches import epoch_of, shuffled_rows
from metrics import Metrics, Splits, curve_point, losses
from network import Layers, Network
from optimizers import direction_of
from workload import Runs, Workload


class State(NamedTuple):
    params: Layers
    statistics: Layers
    moments: optax.OptState


Sweep = Callable[[], dict[str, np.ndarray]]
Epoch = Callable[[jax.Array, State], State]
Measure = Callable[[Layers, Layers], Metrics]


def compile_sweep(w: Workload, arrangement: Arrangement) -> Sweep:
    """A function that shuffles, trains, and returns each run's last metrics."""
    devices = devices_for(w)

    def deal(array: np.ndarray) -> np.ndarray:
        """In turns, so that the cores get like shares of the runs that stop early."""
        return np.ascontiguousarray(array.reshape(-1, devices, arrangement.chunk, *array.shape[1:]).swapaxes(0, 1))

    def device(chunks: Runs, splits: Splits, orders: jax.Array) -> Metrics:
        return jax.lax.map(lambda runs: _train_chunk(Network(w, arrangement), runs, splits, orders), chunks)

    def sweep() -> dict[str, np.ndarray]:
        return {
            name: np.asarray(values)[:, :, -1].ravel() for name, values in compiled(*data, shuffled_rows(w)).items()
        }

    data = jax.tree.map(deal, w.runs), jax.tree.map(jnp.asarray, w.splits)
    lowered = jax.pmap(device, in_axes=(0, None, None)).lower(*data, shuffled_rows(w))
    compiled = lowered.compile(LIBRARY_OPTIONS[arrangement.library])
    return sweep


def _train_chunk(network: Network, runs: Any, all_folds: Splits, orders: jax.Array) -> Metrics:
    """Metrics as [point, run], with only the last point if there are no curves."""
    w, arrangement, direction = network.w, network.arrangement, direction_of(network.w)
    tables = jax.tree.map(lambda table: table[runs.folds[0] if len(table) > 1 else 0], all_folds)
    splits = jax.tree.map(arrangement.orient, tables)
    rates = arrangement.spread(arrangement.stack(lambda rate: rate, runs.rates))

    def step(state: State, x: jax.Array, y: jax.Array, factor: jax.Array | None) -> State:
        def loss(params: Layers, statistics: Layers) -> tuple[jax.Array, Layers]:
            sums, statistics = network.forward(params, statistics, arrangement.orient(x), trains=True)
            return network.loss(sums, arrangement.orient(y)).sum(), statistics

        gradient, statistics = arrangement.each_run(jax.grad(loss, has_aux=True))(state.params, state.statistics)
        update, moments = direction.update(gradient, state.moments, state.params)
        rate = rates if factor is None else rates * factor
        return State(jax.tree.map(lambda p, u: p - rate * u, state.params, update), statistics, moments)

    params, statistics = arrangement.stack(network.start, runs.weights)
    state = State(params, statistics, direction.init(params))
    epoch = epoch_of(w, step, tables["train"], orders, runs.seeds[0])
    measure = arrangement.each_run(partial(curve_point if w.curve else losses, network, splits))
    if w.curve:
        metrics = _with_curves(epoch, measure, state, w.curve)
    elif w.patience:
        metrics = _with_patience(epoch, measure, state, w.epochs, w.patience, arrangement)
    else:
        state = jax.lax.fori_loop(0, w.epochs, epoch, state)
        metrics = measure(state.params, state.statistics)
    return {name: values.reshape(-1, arrangement.chunk) for name, values in metrics.items()}


def _with_curves(epoch: Epoch, measure: Measure, state: State, curve: list[int]) -> Metrics:
    def next_point(state: State, span: jax.Array) -> tuple[State, Metrics]:
        state = jax.lax.fori_loop(span[0], span[1], epoch, state)
        return state, measure(state.params, state.statistics)

    return jax.lax.scan(next_point, state, jnp.array(list(pairwise([0, *curve]))))[1]


class Best(NamedTuple):
    loss: jax.Array
    epoch: jax.Array
    model: tuple[Layers, Layers]


def _with_patience(
    epoch: Epoch, measure: Measure, state: State, epochs: int, patience: int, arrangement: Arrangement
) -> Metrics:
    """A run that has stopped trains on with its chunk, but its best stays as it is."""

    def is_open(carry: tuple[jax.Array, State, Best]) -> jax.Array:
        done, _, best = carry
        return (done < epochs) & jnp.any(done - best.epoch < patience)

    def next_epoch(carry: tuple[jax.Array, State, Best]) -> tuple[jax.Array, State, Best]:
        done, state, best = carry
        state = epoch(done, state)
        model = state.params, state.statistics
        # XLA drops the pass over the training rows, which nothing here reads.
        loss = measure(*model)["val_loss"]
        improves = (loss < best.loss) & (done - best.epoch < patience)
        kept = jax.tree.map(partial(jnp.where, arrangement.spread(improves)), model, best.model)
        return (
            done + 1,
            state,
            Best(jnp.where(improves, loss, best.loss), jnp.where(improves, done + 1, best.epoch), kept),
        )

    model = state.params, state.statistics
    loss = measure(*model)["val_loss"]
    _, _, best = jax.lax.while_loop(
        is_open, next_epoch, (jnp.array(0), state, Best(loss, jnp.zeros_like(loss, int), model))
    )
    return measure(*best.model) | {"epochs": jnp.minimum(best.epoch + patience, epochs)}
