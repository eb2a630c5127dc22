"""The networks that learn to predict gaze from recordings, as baselines for the other models.

Each maps a carry, which is its memory of earlier frames, and a dictionary of inputs (batch, time,
...) to the next carry and log probabilities of gaze (batch, time, 32, 32). They are causal, and
none takes recorded gaze or fixation flags. The inputs are `appearance`, a frozen encoder's feature
map of `channels` channels; `coarse`, the same of a half-size picture; `flow`, optical flow on the
32 × 32 grid; and `cues`, a few numbers about the head and hands. `width` scales the layers.

With `flat`, a network starts with an even map, as befits one that learns a correction to a prior.
That prior's logarithm is then the further input `prior`.
"""

from typing import Any

import jax
import jax.numpy as jnp
from flax import nnx
from jax import Array

from gazejax.metrics import maps
from gazejax.networks.encoders import DEFAULT_ENCODER, ENCODERS
from gazejax.networks.layers import LSTM, Conv, Norm, log_maps
from gazejax.vision import filters

MAP_SIZE = 32
"""The side of the gaze maps, in cells."""
FLOW_FIELDS = 10
"""How many of the latest flow fields `TwoStream` sees with each frame."""
_CHANNELS = ENCODERS[DEFAULT_ENCODER].map_channels
Inputs = dict[str, Array]


class Salicon(nnx.Module):
    """Predicts gaze from a frame's feature maps at two scales, joined by a 1 × 1 convolution.

    It follows Huang et al. (2015, https://doi.org/10.1109/ICCV.2015.38), on much smaller pictures.
    """

    def __init__(
        self, width: int, rngs: nnx.Rngs, channels: int = _CHANNELS, flat: bool = False
    ) -> None:
        self.read_out = Conv(2 * channels, 1, (1, 1), deviation=0.0 if flat else 0.01, rngs=rngs)

    def initial(self, batch: int) -> None:
        """Returns no carry, since each frame is judged alone."""
        return None

    def __call__(self, carry: None, inputs: Inputs) -> tuple[None, Array]:
        """Returns no carry, and log probabilities of gaze for each frame."""
        fine = inputs["appearance"]
        both = jnp.concatenate([fine, jax.image.resize(inputs["coarse"], fine.shape, "linear")], -1)
        return None, log_maps(_enlarged(_framewise(self.read_out, both)[..., 0]))


class GaussianLstm(nnx.Module):
    """An LSTM that answers with a Gaussian map, so that it shares the other models' loss."""

    def __init__(self, inputs: int, width: int, rngs: nnx.Rngs, flat: bool) -> None:
        self.lstm, self.flat = LSTM(inputs, 4 * width, rngs), flat
        self.read_out = nnx.Linear(4 * width, 4, kernel_init=nnx.initializers.zeros, rngs=rngs)

    def __call__(self, carry: Any, x: Array) -> tuple[Any, Array]:
        """Reads x (batch, time, ...), and returns the next carry and logits (batch, time, 32,
        32)."""
        carry, hidden = self.lstm(carry, x.reshape(*x.shape[:2], -1))
        return carry, _gaussian_logits(self.read_out(hidden), self.flat)


class CnnLstm(nnx.Module):
    """Predicts gaze with an LSTM that reads a small summary of each frame's feature map."""

    def __init__(
        self, width: int, rngs: nnx.Rngs, channels: int = _CHANNELS, flat: bool = False
    ) -> None:
        self.squeeze = Conv(channels, 4, (1, 1), rngs=rngs)
        self.pointer = GaussianLstm(4 * 8 * 8, width, rngs, flat)

    def initial(self, batch: int) -> Any:
        """Returns the carry of a batch of videos that have not begun."""
        return self.pointer.lstm.initial(batch)

    def __call__(self, carry: Any, inputs: Inputs) -> tuple[Any, Array]:
        """Returns the next carry, and log probabilities of gaze for each frame."""
        squeezed = jnp.moveaxis(_framewise(self.squeeze, inputs["appearance"]), -1, 2)
        carry, logits = self.pointer(carry, filters.pool(squeezed, 8))
        return carry, log_maps(logits)


class TwoStream(nnx.Module):
    """Predicts gaze from appearance and the last ten flow fields, fused by their maximum.

    This is the saliency network of Huang et al. (2018, https://arxiv.org/abs/1803.09125), with two
    layers trained from scratch for the flow and two for decoding.
    """

    def __init__(
        self, width: int, rngs: nnx.Rngs, channels: int = _CHANNELS, flat: bool = False
    ) -> None:
        self.appearance = Conv(channels, 2 * width, (1, 1), rngs=rngs)
        self.flow = nnx.List(
            [
                Conv(2 * FLOW_FIELDS, width, (4, 4), 2, 1, rngs=rngs),
                Conv(width, 2 * width, (4, 4), 2, 1, rngs=rngs),
            ]
        )
        self.shared, self.norm = (
            Conv(2 * width, 2 * width, (3, 3), 1, 1, rngs=rngs),
            Norm(2 * width, rngs=rngs),
        )
        self.up = nnx.List(
            [
                Conv(a, b, (4, 4), 2, 1, transposed=True, deviation=deviation, rngs=rngs)
                for a, b, deviation in ((2 * width, width, None), (width, 1, 0.0 if flat else None))
            ]
        )

    def initial(self, batch: int) -> Array:
        """Returns the flow fields before a video's first frame, in which nothing moves."""
        return jnp.zeros((batch, FLOW_FIELDS - 1, MAP_SIZE, MAP_SIZE, 2))

    def __call__(self, carry: Array, inputs: Inputs) -> tuple[Array, Array]:
        """Returns the latest flow fields, and log probabilities of gaze for each frame."""

        def decode(appearance: Array, flow: Array) -> Array:
            looks = nnx.relu(self.appearance(appearance))
            for conv in self.flow:
                flow = nnx.relu(conv(flow))
            flow = jax.image.resize(flow, looks.shape, "linear")
            fused = nnx.relu(self.norm(jnp.maximum(self.shared(looks), self.shared(flow))))
            return self.up[1](nnx.relu(self.up[0](fused)))[..., 0]

        count, dtype = inputs["flow"].shape[1], inputs["flow"].dtype
        fields = jnp.concatenate([carry.astype(dtype), inputs["flow"]], axis=1)
        stacks = jnp.concatenate([fields[:, lag : lag + count] for lag in range(FLOW_FIELDS)], -1)
        logits = _framewise(decode, inputs["appearance"], stacks)
        return fields[:, count:].astype(carry.dtype), log_maps(_enlarged(logits))


class TwoStreamLstm(nnx.Module):
    """Multiplies `TwoStream`'s map by a Gaussian, from an LSTM that has read the maps so far."""

    def __init__(
        self, width: int, rngs: nnx.Rngs, channels: int = _CHANNELS, flat: bool = False
    ) -> None:
        self.saliency = TwoStream(width, rngs, channels, flat)
        self.pointer = GaussianLstm(8 * 8, width, rngs, flat)

    def initial(self, batch: int) -> Any:
        """Returns the carry of a batch of videos that have not begun."""
        return self.saliency.initial(batch), self.pointer.lstm.initial(batch)

    def __call__(self, carry: Any, inputs: Inputs) -> tuple[Any, Array]:
        """Returns the next carry, and log probabilities of gaze for each frame."""
        fields, salient = self.saliency(carry[0], inputs)
        memory, logits = self.pointer(carry[1], filters.pool(jnp.exp(salient), 8) * 256)
        return (fields, memory), log_maps(salient + logits)


class Transition(nnx.Module):
    """Predicts what kind of thing is looked at next, as a weight for each feature channel.

    The weights w are kept during a fixation, whose probability is f, and else come from an LSTM:

        w_t = f · w_(t-1) + (1 - f) · LSTM(w_(t-1))
    """

    def __init__(self, width: int, rngs: nnx.Rngs, channels: int = _CHANNELS) -> None:
        self.lstm = LSTM(channels, 4 * width, rngs)
        self.next_weights = nnx.Linear(4 * width, channels, rngs=rngs)
        self.fixating = nnx.Sequential(
            nnx.Linear(32, width, rngs=rngs), nnx.relu, nnx.Linear(width, 1, rngs=rngs)
        )

    def initial(self, batch: int) -> Any:
        """Returns the carry of a batch of videos that have not begun."""
        return self.lstm.initial(batch), jnp.ones((batch, self.next_weights.out_features))

    def __call__(self, carry: Any, inputs: Inputs, salient: Array) -> tuple[Any, Array, Array]:
        """Returns the next carry, each frame's channel weights, and the logit of a fixation.

        The last frame's weights are read at the peak of `salient`, its predicted map. The published
        code reads them at the recorded gaze, even when it is scored.
        """
        attended = channel_weights(
            inputs["appearance"], maps.peak_xy(salient + inputs.get("prior", 0))
        )
        before = jnp.concatenate([carry[1][:, None], attended[:, :-1]], axis=1)
        memory, hidden = self.lstm(carry[0], before)
        speeds = filters.pool(jnp.moveaxis(abs(inputs["flow"]), -1, 2), 4)
        logit = self.fixating(speeds.reshape(*speeds.shape[:2], -1))
        weights = nnx.sigmoid(logit) * before + nnx.sigmoid(-logit) * nnx.relu(
            self.next_weights(hidden)
        )
        return (memory, attended[:, -1]), weights, logit[..., 0]


class Ldtat(nnx.Module):
    """Predicts gaze by correcting `TwoStream`'s map with the attention that `Transition` expects.

    This is the task-dependent attention transition of Huang et al. (2018,
    https://arxiv.org/abs/1803.09125), whose last layers replace the map where these correct it.
    """

    def __init__(
        self, width: int, rngs: nnx.Rngs, channels: int = _CHANNELS, flat: bool = False
    ) -> None:
        self.saliency = TwoStream(width, rngs, channels, flat)
        self.transition = Transition(width, rngs, channels)
        layers = [Conv(a, b, (3, 3), 1, 1, rngs=rngs) for a, b in ((2, 32), (32, 32), (32, 8))]
        activated = [step for layer in layers for step in (layer, nnx.relu)]
        last = Conv(8, 1, (1, 1), deviation=0.0 if flat else 0.01, rngs=rngs)
        self.fusion = nnx.Sequential(*activated, last)

    def initial(self, batch: int) -> Any:
        """Returns the carry of a batch of videos that have not begun."""
        return self.saliency.initial(batch), self.transition.initial(batch)

    def __call__(
        self, carry: Any, inputs: Inputs, fusion: nnx.Module | None = None
    ) -> tuple[Any, Array]:
        """Returns the next carry, and log probabilities of gaze for each frame.

        A `fusion` that is being trained replaces the network's own.
        """
        fields, salient = self.saliency(carry[0], inputs)
        memory, weights, _ = self.transition(carry[1], inputs, salient)
        attention = _enlarged(jnp.einsum("bthwc,btc->bthw", inputs["appearance"], weights))
        both = jnp.stack([maps.stretched(jnp.exp(salient)), maps.stretched(attention)], -1)
        correction = _framewise(fusion or self.fusion, both.astype(inputs["flow"].dtype))[..., 0]
        return (fields, memory), log_maps(salient + correction)


class Yin(nnx.Module):
    """Predicts gaze from cues about the head and hands, and holds it still during fixations.

    It loosely follows Li, Fathi and Rehg (2013, https://doi.org/10.1109/ICCV.2013.399), with a
    small network in place of their random forest.
    """

    def __init__(self, width: int, rngs: nnx.Rngs, cues: int = 12, flat: bool = False) -> None:
        self.flat = flat
        hidden = [nnx.Linear(size, 4 * width, rngs=rngs) for size in (cues, 4 * width)]
        last = nnx.Linear(4 * width, 5, kernel_init=nnx.initializers.zeros, rngs=rngs)
        self.regressor = nnx.Sequential(hidden[0], nnx.relu, hidden[1], nnx.relu, last)

    def initial(self, batch: int) -> Array:
        """Returns the carry of a batch of videos that have not begun."""
        return jnp.zeros((batch, 5))

    def __call__(self, carry: Array, inputs: Inputs) -> tuple[Array, Array]:
        """Returns the next carry, and log probabilities of gaze for each frame."""

        def hold(last: Array, answer: Array) -> tuple[Array, Array]:
            # An answer ends with the logit of a fixation, and `last` with whether it exists.
            kept = nnx.sigmoid(answer[:, 4:]) * last[:, 4:]
            blob = kept * last[:, :4] + (1 - kept) * answer[:, :4]
            return jnp.concatenate([blob, jnp.ones_like(kept)], axis=1), blob

        carry, blobs = jax.lax.scan(hold, carry, self.regressor(inputs["cues"]).swapaxes(0, 1))
        return carry, log_maps(_gaussian_logits(blobs.swapaxes(0, 1), self.flat))


def channel_weights(appearance: Array, xy: Array) -> Array:
    """Returns the mean feature vector of about 3 × 3 cells around each frame's point `xy`."""
    size = appearance.shape[-2]
    return jnp.einsum(
        "bthwc,bthw->btc", appearance, maps.gaussian(xy, jnp.full(2, 0.8 / size), size)
    )


def _gaussian_logits(answer: Array, flat: bool) -> Array:
    """Logits of a Gaussian, from offsets to the frame's centre and to a log width.

    With `flat` they are relative to those of an answer of zeros.
    """
    xy, sigma_xy = 0.5 + answer[..., :2, None] / 4, 0.2 * jnp.exp(answer[..., 2:, None].clip(-3, 3))
    energy = -0.5 * ((filters.centres(MAP_SIZE) - xy) / sigma_xy) ** 2
    if flat:
        energy += 0.5 * ((filters.centres(MAP_SIZE) - 0.5) / 0.2) ** 2
    return energy[..., 0, None, :] + energy[..., 1, :, None]


def _framewise(function: Any, *clips: Array) -> Array:
    frames = function(*(clip.reshape(-1, *clip.shape[2:]) for clip in clips))
    return frames.reshape(*clips[0].shape[:2], *frames.shape[1:])


def _enlarged(logits: Array) -> Array:
    return jax.image.resize(
        logits.astype(jnp.float32), (*logits.shape[:2], MAP_SIZE, MAP_SIZE), "cubic"
    )
