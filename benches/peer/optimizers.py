"""gradsweep's optimizers with their defaults, in optax."""

import math

import jax
import jax.numpy as jnp
import optax
from network import Layers
from workload import Workload

NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
NEWTON_SCHULZ_STEPS = 5


def direction_of(w: Workload) -> optax.GradientTransformation:
    """The optimizer without its rate, which differs from run to run."""
    return {
        "sgd": optax.trace(w.momentum) if w.momentum else optax.identity(),
        "adam": optax.scale_by_adam(),
        "adamw": optax.chain(optax.scale_by_adam(), optax.add_decayed_weights(0.01)),
        "rmsprop": optax.scale_by_rms(0.99, eps_in_sqrt=False),
        "adagrad": optax.scale_by_rss(0.0, 1e-20),
        "lion": optax.scale_by_lion(),
        "muon": optax.chain(_muon(w.momentum), optax.add_decayed_weights(0.1)),
    }[w.optimizer]


def _muon(momentum: float) -> optax.GradientTransformation:
    """As torch.optim.Muon with match_rms_adamw. The momentum's scale is lost in orthogonalising, so a trace serves."""

    def labels(params: Layers) -> list[dict[str, str]]:
        return [{name: "matrix" if name == "weight" else "vector" for name in layer} for layer in params]

    orthogonalise = optax.stateless_with_tree_map(lambda update, _: _orthogonalised(update))
    matrix = optax.chain(optax.trace(momentum, nesterov=True), orthogonalise)
    return optax.partition({"matrix": matrix, "vector": optax.scale_by_adam()}, labels)


def _orthogonalised(x: jax.Array) -> jax.Array:
    """Of the last two axes, through the Gram matrix of the shorter side."""
    a, b, c = NEWTON_SCHULZ
    rows, columns = x.shape[-2:]
    x = x / jnp.maximum(jnp.sqrt((x * x).sum(axis=(-2, -1), keepdims=True)), 1e-7)
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = x @ x.mT if rows < columns else x.mT @ x
        polynomial = b * gram + c * (gram @ gram) + a * jnp.eye(min(rows, columns), dtype=x.dtype)
        x = polynomial @ x if rows < columns else x @ polynomial
    return 0.2 * math.sqrt(max(rows, columns)) * x
