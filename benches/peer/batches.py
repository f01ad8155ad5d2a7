"""What an epoch trains on: shuffled rows or a stream, with the schedule's factor for each update."""

from collections.abc import Callable
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from workload import Workload

State = TypeVar("State")
FUNCTIONS = {name: getattr(jnp, name) for name in ("sqrt", "exp", "sin", "cos", "tanh", "abs", "pi")}
FUNCTIONS |= {"min": jnp.minimum, "max": jnp.maximum}


def shuffled_rows(w: Workload) -> np.ndarray:
    """Those of each epoch, as [epoch, row].

    All runs share one order, which is cheaper than one for each seed. NumPy draws it, since JAX shuffles by sorting.
    """
    if w.stream or w.batch == w.rows:
        return np.zeros(1, np.int32)
    each = w.epoch_steps * w.batch if w.epoch_steps else w.rows
    passes = np.tile(np.arange(w.rows, dtype=np.int32), (-(-w.epochs * each // w.rows), 1))
    np.random.default_rng(0).permuted(passes, axis=1, out=passes)
    return passes.ravel()[: w.epochs * each].reshape(w.epochs, each)


def epoch_of(
    w: Workload, step: Callable[..., State], train: tuple[jax.Array, jax.Array], orders: jax.Array, seed: jax.Array
) -> Callable[[jax.Array, State], State]:
    """An epoch, by its number, of `step(state, x, y, factor)`."""
    x, y = train

    def factors(number: jax.Array) -> jax.Array | None:
        if not (w.schedule and w.epoch_steps):
            return None
        steps = (number * w.epoch_steps + jnp.arange(w.epoch_steps)).astype(y.dtype)
        return _evaluate(w.schedule, step=steps, steps=w.epochs * w.epoch_steps)

    def streamed(number: jax.Array, state: State) -> State:
        assert w.stream and w.epoch_steps
        # One draw for the epoch is far cheaper than one for each update. A chunk shares the rows of its first seed.
        key = jax.random.fold_in(jax.random.key(seed, impl="rbg"), number)
        inputs = jax.random.normal(key, (w.epoch_steps, w.batch, x.shape[1]), x.dtype)
        targets = _evaluate(w.stream, **{f"x{i}": inputs[..., i : i + 1] for i in range(x.shape[1])})
        return jax.lax.scan(lambda s, b: (step(s, *b), None), state, (inputs, targets, factors(number)))[0]

    def shuffled(number: jax.Array, state: State) -> State:
        def step_on(state: State, rows: jax.Array, factor: jax.Array | None) -> State:
            return step(state, *(table.at[rows].get(mode="promise_in_bounds") for table in train), factor)

        order = orders[number]
        whole = len(order) - len(order) % w.batch
        batches = (order[:whole].reshape(-1, w.batch), factors(number))
        state, _ = jax.lax.scan(lambda s, b: (step_on(s, *b), None), state, batches)
        return step_on(state, order[whole:], None) if whole < len(order) else state

    if w.stream:
        return streamed
    return shuffled if w.batch < w.rows else lambda _, state: step(state, x, y, None)


def _evaluate(formula: str, **names: Any) -> jax.Array:
    """Formulas are Python but for `^`."""
    return eval(formula.lstrip("= ").replace("^", "**"), {"__builtins__": {}}, FUNCTIONS | names)
