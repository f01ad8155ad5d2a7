"""The layers and the loss of one run, in any layout."""

from collections.abc import Callable
from dataclasses import dataclass

import jax
import jax.numpy as jnp
from arrangement import Arrangement
from workload import Workload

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
NORM_EPSILON = 1e-5
NORM_MOMENTUM = 0.1
# A dictionary for each layer: the learned parameters, or batch norm's running statistics.
Layer = dict[str, jax.Array]
Layers = list[Layer]


@dataclass(frozen=True)
class Network:
    w: Workload
    arrangement: Arrangement

    def start(self, weights: list[jax.Array]) -> tuple[Layers, Layers]:
        """The parameters and the running statistics."""
        params, statistics = [], []
        for number, weight in enumerate(weights):
            is_turned = self.arrangement.layout == "units" and not (self.w.categorical and number == 0)
            zeros = jnp.expand_dims(jnp.zeros_like(weight[0]), self.arrangement.row_axis)
            norm = self.w.norm if number + 1 < len(weights) else None
            layer = {"weight": weight.T if is_turned else weight}
            layer |= {"bias": zeros} if self.w.bias else {}
            layer |= {"gain": zeros + 1} if norm else {}
            layer |= {"shift": zeros} if norm in ("layer", "batch") else {}
            params.append(layer)
            statistics.append({"mean": zeros, "variance": zeros + 1} if norm == "batch" else {})
        return params, statistics

    def forward(self, params: Layers, statistics: Layers, x: jax.Array, trains: bool) -> tuple[jax.Array, Layers]:
        """The last layer's sums, and the new running statistics."""
        statistics = list(statistics)
        for number, layer in enumerate(params):
            z = (
                self._look_up(x, layer["weight"])
                if self.w.categorical and number == 0
                else self._dot(x, layer["weight"])
            )
            z = z + layer["bias"] if self.w.bias else z
            if number + 1 == len(params):
                break
            if self.w.norm:
                z, statistics[number] = self._normalise(z, layer, statistics[number], trains)
            z = ACTIVATIONS[self.w.activation](z)
            x = x + z if self.w.residual and number > 0 and x.shape == z.shape else z
        return z, statistics

    def loss(self, sums: jax.Array, y: jax.Array) -> jax.Array:
        if self.w.output == "softmax":
            units = self.arrangement.unit_axis
            return -(y * jax.nn.log_softmax(sums, axis=units)).sum(axis=units).mean(axis=0)
        return ((ACTIVATIONS[self.w.output](sums) - y) ** 2).mean(axis=(0, 1))

    def split_loss(self, params: Layers, statistics: Layers, x: jax.Array, y: jax.Array) -> jax.Array:
        return self.loss(self.forward(params, statistics, x, trains=False)[0], y)

    def _dot(self, x: jax.Array, weight: jax.Array) -> jax.Array:
        if self.arrangement.layout == "lanes":
            return (x[:, :, None] * weight).sum(axis=1)
        return weight @ x if self.arrangement.layout == "units" else x @ weight

    def _look_up(self, levels: jax.Array, table: jax.Array) -> jax.Array:
        features = jnp.unstack(levels, axis=self.arrangement.unit_axis)
        first, *others = (table.at[feature.ravel()].get(mode="promise_in_bounds") for feature in features)
        sums = sum(others, first)
        return sums.T if self.arrangement.layout == "units" else sums

    def _normalise(self, z: jax.Array, layer: Layer, running: Layer, trains: bool) -> tuple[jax.Array, Layer]:
        axis = self.arrangement.row_axis if self.w.norm == "batch" else self.arrangement.unit_axis
        if self.w.norm == "rms":
            return z * jax.lax.rsqrt((z * z).mean(axis, keepdims=True) + NORM_EPSILON) * layer["gain"], running
        if running and not trains:
            mean, variance = running["mean"], running["variance"]
        else:
            mean = z.mean(axis, keepdims=True)
            variance = ((z - mean) ** 2).mean(axis, keepdims=True)
        if running and trains:
            batch = {"mean": mean, "variance": variance * (z.shape[axis] / (z.shape[axis] - 1))}
            running = {name: old + NORM_MOMENTUM * (batch[name] - old) for name, old in running.items()}
        return (z - mean) * jax.lax.rsqrt(variance + NORM_EPSILON) * layer["gain"] + layer["shift"], running
