"""The saliency models as one would write them with NumPy, SciPy and OpenCV.

Each takes RGB (height, width, 3) from 0 to 1 at gazejax's size for that model, or several.
`obdl` takes a coder's bits instead.
"""

from collections.abc import Callable

import cv2
import numpy as np
from scipy import fft, ndimage

from gazejax.saliency.aim import basis

ANGLES = np.radians([0, 45, 90, 135])


def imsig(rgb: np.ndarray) -> np.ndarray:
    """Computes the image signature with SciPy's cosine transform."""
    linear = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    xyz = cv2.cvtColor(linear.astype("f4"), cv2.COLOR_RGB2XYZ) / [0.950456, 1, 1.088754]
    x, y, z = np.moveaxis(np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116), -1, 0)
    planes = (116 * y - 16, 500 * (x - y), 200 * (y - z))
    spectra = [fft.dctn(plane, norm="ortho") for plane in planes]
    energy = np.mean(
        [fft.idctn(np.sign(s) * (abs(s) > 0.01), norm="ortho") ** 2 for s in spectra], axis=0
    )
    return _unit(_blur(energy, 0.045 * rgb.shape[1]))


def itti(rgb: np.ndarray) -> np.ndarray:
    """Computes centre-surround saliency on OpenCV's pyramids."""

    def promote(values: np.ndarray) -> np.ndarray:
        values = _unit(values)
        peaks = np.sort(values[(values == ndimage.maximum_filter(values, 3)) & (values > 0.1)])
        return values * (1 - (peaks[:-1].mean() if len(peaks) > 1 else 0)) ** 2

    def conspicuity(levels: list[np.ndarray]) -> np.ndarray:
        pairs = [(levels[c], levels[c + delta]) for c in range(3) for delta in (3, 4)]
        return np.sum(
            [promote(_resize(abs(c - _resize(s, c.shape)), (32, 32))) for c, s in pairs], axis=0
        )

    grey, *colours = _opponent(rgb)
    greys = _pyramid(grey, 7)
    hues = [colour * (grey > grey.max() / 10) / np.maximum(grey, 1e-3) for colour in colours]
    channels = (
        conspicuity(greys),
        np.sum([conspicuity(_pyramid(hue, 7)) for hue in hues], axis=0),
        np.sum(
            [promote(conspicuity([_gabor(g, angle, 4) for g in greys])) for angle in ANGLES], axis=0
        ),
    )
    return _blur(np.mean([promote(channel) for channel in channels], axis=0), 0.96)


def gbvs(rgb: np.ndarray) -> np.ndarray:
    """Computes graph-based saliency by iterating each Markov chain until it settles."""
    cells = np.argwhere(np.ones((24, 32)))
    near = np.exp(-((cells[:, None] - cells) ** 2).sum(axis=-1) / (2 * 4.2**2)).astype("f4")

    def activation(feature: np.ndarray) -> np.ndarray:
        values = _resize(feature, (24, 32)).ravel()
        chain = abs(values[:, None] - values) * near + 1e-12
        chain /= chain.sum(axis=0)
        state, previous = np.full(len(values), 1 / len(values), "f4"), 0
        while np.linalg.norm(state - previous) > 1e-4:
            state, previous = (state + chain @ state) / 2, state  # type: ignore[assignment]
        return state.reshape(24, 32) ** 1.5

    grey, red, blue = (_pyramid(plane, 3) for plane in _opponent(rgb))
    channels = grey, red + blue, [_gabor(level, angle, np.pi) for level in grey for angle in ANGLES]
    master = np.sum(
        [np.mean([activation(f) for f in channel], axis=0) for channel in channels], axis=0
    )
    down, across = (
        np.minimum(np.minimum(np.arange(n) + 1, n - np.arange(n)) / 5, 1) for n in (24, 32)
    )
    return _unit(_blur(master * down[:, None] * across, 0.64))


def aim(rgb: np.ndarray) -> np.ndarray:
    """Sums the self-information of each learnt filter's response, with NumPy's histograms."""
    information = np.zeros(())
    for kernels in basis():
        planes = [cv2.filter2D(rgb[..., n], -1, kernel) for n, kernel in enumerate(kernels)]
        response = np.sum(planes, axis=0)[3:-3, 3:-3]
        counts, edges = np.histogram(response, 32)
        information = information - np.log(
            counts[np.digitize(response, edges[1:-1])] / response.size + 1e-6
        )
    return _blur(np.pad(information - information.min(), 3), 2)


def aws(rgb: np.ndarray) -> np.ndarray:
    """Computes adaptive whitening saliency with SciPy's Fourier transform."""
    spectra = fft.fft2(_whiten(np.moveaxis(rgb, -1, 0)))
    sets = [abs(fft.ifft2(spectrum * bank)) for spectrum in spectra for bank in _LOG_GABORS]
    return _blur(np.sum([_whiten(bands) ** 2 for bands in sets], axis=(0, 1)), 2)


def aws_d(clip: np.ndarray) -> np.ndarray:
    """Computes our approximation of dynamic AWS with a Fourier transform in space and time."""
    grey = clip.mean(axis=-1)
    spectra = fft.fftn(grey / (grey.std() + 0.01))[[1, -1, 2, -2], None] / len(clip)
    sets = [abs(fft.ifft2(spectra * bank[1:3])).reshape(-1, 64, 64) for bank in _LOG_GABORS]
    maps = aws(clip[-1]), _blur(np.sum([_whiten(bands) ** 2 for bands in sets], axis=(0, 1)), 2)
    return np.sum([m * (m.max() - m.mean()) / (m.mean() + 1) ** 2 for m in maps], axis=0)


def obdl(bits: np.ndarray) -> np.ndarray:
    """Gives the maps for bits (frames, rows, columns) at 30 frames a second, a block at a time."""
    line = np.exp(-0.5 * (np.arange(-1, 2) * 1.5) ** 2)
    near, neighbours = np.outer(line, line), np.array([[1, 2, 1], [2, 0, 2], [1, 2, 1]]) / 12

    def smooth(values: np.ndarray) -> np.ndarray:
        return _unit(ndimage.correlate(values, near, mode="nearest"))

    smoothed = [smooth(_unit(frame.astype(float))) for frame in bits]
    seen = [_unit(np.sum(smoothed[max(n - 1, 0) : n + 1], axis=0)) for n in range(len(bits))]
    labels, maps = np.zeros(bits.shape), np.zeros(bits.shape)
    for now in range(len(bits)):
        recent = np.arange(max(now - 13, 0), now + 1)
        weights = near * np.exp(-0.5 * ((now - recent) / 30 / 0.455) ** 2)[:, None, None]
        observed, labelled, (smoother,) = (
            np.pad(stack, [(0, 0), (1, 1), (1, 1)], "edge")
            for stack in (np.array(seen)[recent], labels[recent], smooth(seen[now])[None])
        )
        if_salient, if_not, highest, lowest = np.zeros((4, *bits.shape[1:]))
        for y, x in np.ndindex(bits.shape[1:]):
            o, label = observed[:, y : y + 3, x : x + 3], labelled[:-1, y : y + 3, x : x + 3]
            high, low, around = o * weights, (1 - o) * weights, smoother[y : y + 3, x : x + 3]
            if_salient[y, x] = (high[:-1] * (1 - label)).sum() / max(high[:-1].sum(), 1e-6)
            if_salient[y, x] += 1 - around.max()
            if_not[y, x] = (low[:-1] * label).sum() / max(low[:-1].sum(), 1e-6) + around.min()
            highest[y, x], lowest[y, x] = high.max(), 1 - low.max()
        labels[now] = smoother[1:-1, 1:-1] > 0.5
        for iteration in range(8):
            salient = ndimage.correlate(labels[now], neighbours, mode="nearest")
            energies = [if_not + salient, if_salient + 1 - salient]
            if iteration == 0:
                energy = np.choose(labels[now].astype(int), energies)
            other = np.choose(1 - labels[now].astype(int), energies)
            better = other < energy
            labels[now][better], energy[better] = 1 - labels[now][better], other[better]
        maps[now] = _unit(np.where(labels[now], highest, lowest))
    return maps


MODELS: dict[str, Callable] = {
    "itti": itti,
    "gbvs": gbvs,
    "aim": aim,
    "aws": aws,
    "aws-d": aws_d,
    "imsig": imsig,
}


def _opponent(rgb: np.ndarray) -> tuple[np.ndarray, ...]:
    r, g, b = np.moveaxis(rgb, -1, 0)
    return rgb.mean(axis=-1), r - g, b - (r + g) / 2


def _pyramid(image: np.ndarray, levels: int) -> list[np.ndarray]:
    return [image] if levels == 1 else [image, *_pyramid(cv2.pyrDown(image), levels - 1)]


def _gabor(grey: np.ndarray, angle: float, period: float) -> np.ndarray:
    kernels = [cv2.getGaborKernel((13, 13), 2, angle, period, 1, phase) for phase in (0, np.pi / 2)]
    even, odd = (
        cv2.filter2D(grey - cv2.GaussianBlur(grey, (13, 13), 2), -1, kernel) for kernel in kernels
    )
    return np.hypot(even, odd) / (8 * np.pi)


def _resize(image: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return cv2.resize(
        image,
        shape[::-1],
        interpolation=cv2.INTER_AREA if shape[0] < len(image) else cv2.INTER_LINEAR,
    )


def _blur(image: np.ndarray, sigma: float) -> np.ndarray:
    blurred, cover = (
        ndimage.gaussian_filter(x, sigma, mode="constant", truncate=6)
        for x in (image, np.ones_like(image))
    )
    return blurred / cover


def _unit(values: np.ndarray) -> np.ndarray:
    return (values - values.min()) / np.ptp(values) if np.ptp(values) > 1e-9 else 0 * values


def _whiten(maps: np.ndarray) -> np.ndarray:
    flat = maps.reshape(len(maps), -1)
    variances, axes = np.linalg.eigh(np.cov(flat, bias=True))
    return (
        (axes / np.sqrt(variances + 1e-4)).T @ (flat - flat.mean(axis=1, keepdims=True))
    ).reshape(maps.shape)


def _log_gabor(angle: float, wavelength: float) -> np.ndarray:
    frequency = fft.fftfreq(64) + 1j * fft.fftfreq(64)[:, None] + 1e-9
    radial = np.log(abs(frequency) * wavelength) / np.log(0.55)
    return np.exp(
        -(radial**2 + (np.angle(frequency * np.exp(-1j * angle), deg=True) / 37.5) ** 2) / 2
    )


_LOG_GABORS = np.array(
    [[_log_gabor(angle, length) for length in (3, 6, 12, 24)] for angle in ANGLES]
)
