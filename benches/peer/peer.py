"""A sweep in JAX, the fastest public way to train many small networks, tuned as an expert would.

Usage: peer.py EXPERIMENT.toml [REPEATS]
Prints JSON: the training seconds of the fastest arrangement (imports, loading and compiling left
out) and the median final loss.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

CORES = len(os.sched_getaffinity(0))
os.environ.setdefault("XLA_FLAGS", f"--xla_force_host_platform_device_count={CORES}")

import jax
import jax.numpy as jnp
import numpy as np
import optax
from workload import Workload, load

jax.config.update("jax_enable_x64", True)
ACTIVATIONS: dict[str, Callable] = {
    "relu": jax.nn.relu,
    "leaky_relu": jax.nn.leaky_relu,
    "elu": jax.nn.elu,
    "silu": jax.nn.silu,
    "gelu_tanh": jax.nn.gelu,
    "softplus": jax.nn.softplus,
    "tanh": jnp.tanh,
    "sigmoid": jax.nn.sigmoid,
    "linear": lambda z: z,
}
Layers = list[tuple[jax.Array, jax.Array]]
Carry = tuple[Layers, optax.OptState]


def direction_of(w: Workload) -> optax.GradientTransformation:
    """The optimizer without its rate, which differs from run to run."""
    return {
        "sgd": optax.trace(w.momentum) if w.momentum else optax.identity(),
        "adam": optax.scale_by_adam(),
        "rmsprop": optax.scale_by_rms(0.99, eps_in_sqrt=False),
        "adagrad": optax.scale_by_rss(0.0, 1e-20),
    }[w.optimizer]


def compile_sweep(w: Workload, chunk: int, runs_last: bool) -> Callable[[], np.ndarray]:
    """Trains `chunk` runs at a time: under vmap, or with the runs as every array's last axis."""
    rows = len(w.x)
    whole = rows - rows % w.batch
    direction = direction_of(w)

    def loss(params: Layers, x: jax.Array, y: jax.Array) -> jax.Array:
        if runs_last:
            x, y = x[..., None], y[..., None]
        for layer, (weight, bias) in enumerate(params):
            x = ACTIVATIONS[w.activation](x) if layer else x
            x = (x[:, :, None] * weight).sum(axis=1) if runs_last else x @ weight
            x = x + bias if w.bias else x
        if w.output == "softmax":
            return -(y * jax.nn.log_softmax(x, axis=1)).sum(axis=1).mean(axis=0)
        return ((ACTIVATIONS[w.output](x) - y) ** 2).mean(axis=(0, 1))

    def train(rate: jax.Array, weights: list[jax.Array], x: jax.Array, y: jax.Array) -> jax.Array:
        def step(carry: Carry, x: jax.Array, y: jax.Array) -> Carry:
            params, state = carry
            update, state = direction.update(jax.grad(lambda p: loss(p, x, y).sum())(params), state)
            return jax.tree.map(lambda p, u: p - rate * u, params, update), state

        def epoch(number: int, carry: Carry) -> Carry:
            if w.batch == rows:
                return step(carry, x, y)
            # All runs share one row order, which is cheaper than an order per seed.
            order = jax.random.permutation(jax.random.key(number), rows)
            batches = order[:whole].reshape(-1, w.batch)
            carry, _ = jax.lax.scan(lambda c, i: (step(c, x[i], y[i]), None), carry, batches)
            return step(carry, x[order[whole:]], y[order[whole:]]) if whole < rows else carry

        params = [(weight, jnp.zeros_like(weight[0])) for weight in weights]
        params, _ = jax.lax.fori_loop(0, w.epochs, epoch, (params, direction.init(params)))
        return loss(params, x, y)

    def train_chunk(rates: jax.Array, weights: list[jax.Array], x: jax.Array, y: jax.Array) -> jax.Array:
        if runs_last:
            return train(rates, [jnp.moveaxis(weight, 0, -1) for weight in weights], x, y)
        return jax.vmap(train, in_axes=(0, 0, None, None))(rates, weights, x, y)

    def device(chunks: tuple, x: jax.Array, y: jax.Array) -> jax.Array:
        return jax.lax.map(lambda c: train_chunk(c[0], c[1], x, y), chunks)

    devices = jax.device_count()
    chunks = jax.tree.map(lambda a: a.reshape(devices, -1, chunk, *a.shape[1:]), (w.rates, w.weights))
    args = (chunks, jnp.asarray(w.x), jnp.asarray(w.y))
    compiled = jax.pmap(device, in_axes=(0, None, None)).lower(*args).compile()
    return lambda: np.asarray(compiled(*args)).ravel()


def arrangements(w: Workload) -> list[tuple[int, bool]]:
    """The (chunk, runs_last) pairs worth trying: runs-last only pays for the tiniest networks."""
    per_device, extra = divmod(len(w.rates), jax.device_count())
    if extra or (per_device > 8 and per_device % 8):
        raise ValueError("the runs must split evenly into chunks: use a multiple of 8 per core")
    weights = sum(layer[0].size for layer in w.weights)
    tiny = [(32, True), (64, True), (128, False)]
    pairs = tiny if weights < 64 else [(8, False), (64, False)] if weights < 20_000 else [(4, False)]
    return sorted({(int(np.gcd(chunk, per_device)), last) for chunk, last in pairs})


def main() -> None:
    w = load(Path(sys.argv[1]))
    timings = []
    for chunk, runs_last in arrangements(w):
        sweep = compile_sweep(w, chunk, runs_last)
        for _ in range(int(sys.argv[2]) if len(sys.argv) > 2 else 3):
            start = time.perf_counter()
            losses = sweep()
            timings.append(time.perf_counter() - start)
    print(json.dumps({"seconds": min(timings), "runs": len(losses), "loss": float(np.median(losses))}))


if __name__ == "__main__":
    main()
