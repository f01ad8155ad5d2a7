"""The largest eigenvalue of a loss's Hessian, by Lanczos on exact Hessian-vector products."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.custom_batching import sequential_vmap
from jax.flatten_util import ravel_pytree
from network import Layers

TOLERANCE = 1e-3
MOST_PRODUCTS = 32
# Solving the tridiagonal matrix costs about as much as a product.
PRODUCTS_PER_TEST = 4


class Lanczos(NamedTuple):
    products: jax.Array
    previous: jax.Array
    current: jax.Array
    alphas: jax.Array
    betas: jax.Array


@sequential_vmap
def _eigh(matrix: jax.Array) -> tuple[jax.Array, jax.Array]:
    """One at a time: a batch waits for XLA's threads, and hangs when the devices hold them all."""
    values, vectors = jnp.linalg.eigh(matrix)
    return values, vectors


def sharpness(loss: Callable[[Layers], jax.Array], params: Layers) -> jax.Array:
    """NaN if it does not settle.

    It stops at a small residual, as is usual. gradsweep goes on until it has also ruled out a larger eigenvalue, so
    it takes more products for the same tolerance.
    """
    flat, unravel = ravel_pytree(params)
    _, multiply = jax.linearize(jax.grad(loss), params)

    def extend(_: int, s: Lanczos) -> Lanczos:
        product = ravel_pytree(multiply(unravel(s.current)))[0] - s.betas[s.products - 1] * s.previous
        alpha = product @ s.current
        product -= alpha * s.current
        beta = jnp.linalg.norm(product)
        alphas, betas = s.alphas.at[s.products].set(alpha), s.betas.at[s.products].set(beta)
        return Lanczos(s.products + 1, s.current, product / beta, alphas, betas)

    def extend_and_test(carry: tuple[Lanczos, jax.Array]) -> tuple[Lanczos, jax.Array]:
        s = jax.lax.fori_loop(0, PRODUCTS_PER_TEST, extend, carry[0])
        beside = jnp.diag(s.betas.at[s.products - 1].set(0)[:-1], 1)
        values, vectors = _eigh(jnp.diag(s.alphas) + beside + beside.T)
        residual = s.betas[s.products - 1] * jnp.abs(vectors[s.products - 1, -1])
        return s, jnp.where(residual <= TOLERANCE * values[-1], values[-1], jnp.nan)

    def is_open(carry: tuple[Lanczos, jax.Array]) -> jax.Array:
        return jnp.isnan(carry[1]) & (carry[0].products < MOST_PRODUCTS)

    start = np.random.default_rng(0).normal(size=flat.size).astype(flat.dtype)
    zeros = jnp.zeros(MOST_PRODUCTS, flat.dtype)
    first = Lanczos(jnp.array(0), jnp.zeros_like(flat), jnp.asarray(start / np.linalg.norm(start)), zeros, zeros)
    return jax.lax.while_loop(is_open, extend_and_test, (first, jnp.array(jnp.nan, flat.dtype)))[1]
