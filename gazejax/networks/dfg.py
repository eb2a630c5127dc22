"""Deep Future Gaze (DFG), which imagines the coming frames and finds where gaze falls in them.

It follows Tables S1 to S3 of the supplement to Zhang et al. (2017) layer for layer:
https://openaccess.thecvf.com/content_cvpr_2017/html/Zhang_Deep_Future_Gaze_CVPR_2017_paper.html

The paper calls the generator G, the discriminator D and the gaze predictor GP. Pictures are (batch,
64, 64, 3) and clips (batch, 32, 64, 64, 3), with values from -1 to 1.

A `corrective` blueprint departs from the paper so that a small network is of use after minutes: its
generator redraws the input, and its maps start flat, as corrections to a prior.
"""

import itertools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jax import Array

from gazejax.metrics.maps import stretched
from gazejax.networks.layers import Conv, Norm, log_maps
from gazejax.vision import filters

HORIZONS = 32
"""How many frames are anticipated, counting the one that is seen."""
SIZE = 64
"""The side of the pictures and of the gaze maps, in pixels."""
_FRAMES_BEHIND_FIRST_MAP = 8
"""GP's first map depends on no later frame of the clip."""
_SKETCH_BLUR_PX = 2.5
"""The blur of the input on which `Redrawer` paints. Raising it leaves more to be painted."""
_SHIFT_GAIN = 0.02
"""The share of the frame that one unit of `Redrawer`'s motion stands for."""


class Blueprint(NamedTuple):
    """The size and the random starting weights with which all parts of DFG are built."""

    width: int
    """The first layer's channels, 128 in the paper."""
    deviation: float | None
    """The spread of the starting weights. The paper's 0.01 silences a narrow network, so None
    scales it to each layer."""
    rngs: nnx.Rngs
    corrective: bool = False
    """Whether each part starts by changing nothing, and learns a correction."""

    def halving(self, inputs: int, outputs: int, axes: int = 3, transposed: bool = False) -> Conv:
        """Makes a layer of 4 taps and stride 2, which halves each axis or, transposed, doubles
        it."""
        options = {"transposed": transposed, "deviation": self.deviation, "rngs": self.rngs}
        return Conv(inputs, outputs, (4,) * axes, 2, 1, **options)  # type: ignore[arg-type]

    def last_doubling(self, inputs: int, outputs: int) -> Conv:
        """Makes the layer that gives a part's answer, which starts at 0 if that is a correction."""
        blueprint = self._replace(deviation=0.0) if self.corrective else self
        return blueprint.halving(inputs, outputs, transposed=True)

    @property
    def widths(self) -> list[int]:
        """The number of channels after each of the four halvings."""
        return [self.width * factor for factor in (1, 2, 4, 8)]


class Downsampler(nnx.Module):
    """Halves its input four times: a picture in the generator, and a clip in the discriminator."""

    def __init__(self, blueprint: Blueprint, axes: int, leak: float) -> None:
        pairs = itertools.pairwise([3, *blueprint.widths])
        self.convs = nnx.List([blueprint.halving(*pair, axes) for pair in pairs])
        self.norms = nnx.List(
            [Norm(width, 1e-3, rngs=blueprint.rngs) for width in blueprint.widths[1:]]
        )
        self.leak = leak

    def __call__(self, x: Array) -> Array:
        """Returns a code whose sides are a sixteenth of the input's."""
        for conv, norm in zip(self.convs, [None, *self.norms], strict=True):
            x = nnx.leaky_relu(conv(x, norm), self.leak)
        return x


class Upsampler(nnx.Module):
    """Grows a picture's code into a clip of `outputs` channels, by transposed convolutions."""

    def __init__(self, blueprint: Blueprint, outputs: int) -> None:
        widths, rngs = blueprint.widths[::-1], blueprint.rngs
        first = Conv(
            widths[0],
            widths[0],
            (2, 1, 1),
            transposed=True,
            deviation=blueprint.deviation,
            rngs=rngs,
        )
        doublings = [
            blueprint.halving(*pair, transposed=True) for pair in itertools.pairwise(widths)
        ]
        self.convs = nnx.List([first, *doublings])
        self.norms = nnx.List([Norm(width, rngs=rngs) for width in widths])
        self.last = blueprint.last_doubling(blueprint.width, outputs)

    def __call__(self, code: Array) -> Array:
        """Maps a code (batch, 4, 4, channels) to (batch, 32, 64, 64, outputs)."""
        x = code[:, None]
        for conv, norm in zip(self.convs, self.norms, strict=True):
            x = nnx.relu(conv(x, norm))
        return self.last(x)


class Generated(NamedTuple):
    """The frames that the generator imagines, and two steps on the way to them."""

    clip: Array
    mask: Array
    """How much of each pixel is foreground, from 0 to 1: (batch, 32, 64, 64)."""
    code: Array
    """What the picture was reduced to: (batch, 4, 4, channels)."""


class Generator(nnx.Module):
    """Imagines 32 frames from one, as a foreground F that covers a background B by a mask M:

    clip = M · F + (1 - M) · B
    """

    def __init__(self, blueprint: Blueprint) -> None:
        self.encoder = Downsampler(blueprint, axes=2, leak=0.0)
        self.background = Upsampler(blueprint, 3)
        # The table's two heads on one trunk, as one layer: three colours, then the mask.
        self.foreground = Upsampler(blueprint, 4)

    def __call__(self, picture: Array) -> Generated:
        """Returns the clip that is expected to begin with each picture."""
        code = self.encoder(picture)
        front = self.foreground(code)
        mask = nnx.sigmoid(front[..., 3:])
        clip = mask * jnp.tanh(front[..., :3]) + (1 - mask) * jnp.tanh(self.background(code))
        return Generated(clip, mask[..., 0], code)


class Redrawer(nnx.Module):
    """Imagines 32 frames by moving the one that it is given, and painting over it.

        B = the picture, shifted as the head is expected to turn
        F = B blurred + what a decoder paints
        clip = M · F + (1 - M) · B

    This is our own variant of `Generator`, which must squeeze all that it draws through its code.
    """

    def __init__(self, blueprint: Blueprint) -> None:
        self.encoder = Downsampler(blueprint, axes=2, leak=0.0)
        self.motion = Conv(blueprint.widths[-1], 2, (4, 4), deviation=0.0, rngs=blueprint.rngs)
        self.foreground = Upsampler(blueprint, 4)
        # The later the frame, the less of the picture is left in it.
        self.mask_bias = nnx.Param(jnp.asarray(np.log(np.arange(HORIZONS) / 16 + 0.01), "float32"))

    def __call__(self, picture: Array) -> Generated:
        """Returns the clip that is expected to begin with each picture."""
        code = self.encoder(picture)
        # A head strays like a random walk, by the square root of time.
        reach = _SHIFT_GAIN * np.sqrt(np.linspace(0, 1, HORIZONS, dtype=np.float32))
        shifts_px = SIZE * self.motion(code)[:, 0].astype(jnp.float32) * reach[:, None]
        moves = jax.vmap(lambda offset: filters.shift_matrix(SIZE, offset))(shifts_px.ravel())
        moves = moves.reshape(*shifts_px.shape, SIZE, SIZE).astype(picture.dtype)

        def moved(picture: Array) -> Array:
            return jnp.einsum("btyh,bhwc,btxw->btyxc", moves[:, :, 1], picture, moves[:, :, 0])

        sketch = jnp.moveaxis(filters.blur(jnp.moveaxis(picture, -1, 1), _SKETCH_BLUR_PX), 1, -1)
        painted = self.foreground(code)
        bias = self.mask_bias[...].astype(picture.dtype)[:, None, None, None]
        mask = nnx.sigmoid(painted[..., 3:] + bias)
        front = jnp.clip(moved(sketch) + painted[..., :3], -1, 1)
        return Generated(mask * front + (1 - mask) * moved(picture), mask[..., 0], code)


class Discriminator(nnx.Module):
    """Tells generated clips from real ones, and so trains the generator."""

    def __init__(self, blueprint: Blueprint) -> None:
        self.encoder = Downsampler(blueprint, axes=3, leak=0.2)
        self.last = Conv(
            8 * blueprint.width, 2, (2, 4, 4), deviation=blueprint.deviation, rngs=blueprint.rngs
        )

    def __call__(self, clip: Array) -> Array:
        """Returns two logits for each clip (batch, 2): that it is generated, and that it is
        real."""
        return self.last(self.encoder(clip)).reshape(-1, 2).astype(jnp.float32)


class SaliencyPredictor(nnx.Module):
    """Finds where gaze falls in each frame of a clip. This is the paper's GP."""

    def __init__(self, blueprint: Blueprint) -> None:
        def same(inputs: int, outputs: int) -> Conv:
            return Conv(
                inputs, outputs, (3, 3, 3), 1, 1, deviation=blueprint.deviation, rngs=blueprint.rngs
            )

        one, two = blueprint.widths[:2]
        last = blueprint.last_doubling(two, 1)
        if blueprint.deviation is None:  # Or the ReLU before the softmax can close for good.
            last.bias[...] += 2
        self.convs = nnx.List(
            [same(3, one), blueprint.halving(one, two), same(two, two), same(two, two), last]
        )

    def __call__(self, clip: Array) -> Array:
        """Returns log probabilities of gaze (batch, frames, 64, 64)."""

        def maps(clip: Array) -> Array:
            return log_maps(self.activations(clip, len(self.convs))[..., 0])

        return jax.lax.map(maps, clip[:, None])[:, 0] if clip_by_clip(len(clip)) else maps(clip)

    def activations(self, clip: Array, layers: int) -> Array:
        """Returns the output of the first `layers` layers, which shows what their filters find."""
        for conv in list(self.convs)[:layers]:
            clip = nnx.relu(conv(clip))
        return clip


class SalDirect(nnx.Module):
    """The baseline that predicts future gaze from the picture, with no generated frames between."""

    def __init__(self, blueprint: Blueprint) -> None:
        self.encoder, self.decoder = (
            Downsampler(blueprint, axes=2, leak=0.0),
            Upsampler(blueprint, 1),
        )

    def __call__(self, picture: Array) -> Array:
        """Returns log probabilities of gaze (batch, 32, 64, 64)."""
        return log_maps(self.decoder(self.encoder(picture))[..., 0])


class FutureGaze(nnx.Module):
    """Anticipates gaze from one picture.

    With `generated` it is DFG, with `direct` it is SalDirect, and with both it is SalFusion, the
    mean of their maps. `prior` adds DFG-P, a pathway from the generator's code straight to gaze.
    """

    def __init__(self, blueprint: Blueprint, generated: bool, direct: bool, prior: bool) -> None:
        generator = Redrawer if blueprint.corrective else Generator
        self.generator = generator(blueprint) if generated else None
        self.discriminator = Discriminator(blueprint) if generated else None
        self.predictor = SaliencyPredictor(blueprint) if generated else None
        self.prior = Upsampler(blueprint, 1) if generated and prior else None
        self.direct = SalDirect(blueprint) if direct else None

    def __call__(self, picture: Array, horizons: int = HORIZONS) -> Array:
        """Returns log probabilities of gaze (batch, horizons, 64, 64), from the picture's frame
        on."""
        parts = [self.direct(picture)[:, :horizons]] if self.direct else []
        if self.generator and self.predictor:
            clip, _, code = self.generator(picture)
            maps = self.predictor(clip[:, :_FRAMES_BEHIND_FIRST_MAP] if horizons == 1 else clip)
            maps = maps[:, :horizons]
            if self.prior:
                # The published sum of the two, each stretched to 0..1, with GP's range restored.
                prior = self.prior(code)[:, :horizons, ..., 0].astype(jnp.float32)
                spread = jnp.ptp(maps, axis=(-2, -1), keepdims=True)
                maps = log_maps((stretched(maps) + stretched(prior)) * spread / 2)
            parts.append(maps)
        return (
            jax.nn.logsumexp(jnp.stack(parts), axis=0) - jnp.log(len(parts))
            if parts[1:]
            else parts[0]
        )


def clip_by_clip(batch: int) -> bool:
    """Says whether the gaze predictor should take a batch's clips one at a time.

    Its activations take 130 MB a clip. A CPU is faster when it reuses that memory, and nothing in
    the predictor mixes clips.
    """
    return batch > 1 and jax.default_backend() == "cpu"
