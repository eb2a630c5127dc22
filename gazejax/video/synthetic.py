"""A seeded, synthetic first-person scene, whose gaze and events are known.

A hand works through the objects on a table. The eyes jump to each in turn and stay on it, and
the head follows them. It shows that code runs and is wired rightly: it says nothing about people.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import av
import numpy as np
from PIL import Image, ImageColor, ImageDraw

from gazejax.video.base import Video
from gazejax.video.sequence import FrameSequence, as_frame

FOV_DEG = 60.0
ACTIONS = ("stir", "shake", "wipe")
OBJECTS = 7

# Lengths are in frame widths.
_TABLE = np.array([2.8, 1.7])
_RADIUS = 0.045
_HAND_RADIUS = 0.05
_WRIST_OFFSET = np.array([0.05, 0.07])
_HEAD_LAG_S = 0.35
_HAND_LAG_S = 0.15
_SKIN, _SLEEVE = "#d9a07e", "#39506b"


class Scene(NamedTuple):
    """A video with its truth, a row per frame."""

    video: Video
    gaze_px: np.ndarray
    actions: np.ndarray


def scene(
    seed: int = 0,
    duration_s: float = 12.0,
    fps: float = 30.0,
    size: tuple[int, int] = (640, 480),
    tools: bool = False,
) -> Scene:
    """Makes a scene of `size` (width, height). Frames are drawn only when they are read.

    With `tools`, each action has its own, so that a single frame shows which it is.
    """
    return scene_with_boxes(seed, duration_s, fps, size, tools)[0]


def scene_with_boxes(
    seed: int,
    duration_s: float,
    fps: float,
    size: tuple[int, int],
    tools: bool = False,
    hues: Sequence[float] | None = None,
) -> tuple[Scene, np.ndarray]:
    """Makes a scene, and gives the part of each frame that each object, and then the hand, fills.

    The boxes are (frames, `OBJECTS` + 1, 4): left, top, right and bottom, in pixels. `hues`, in
    degrees, colour the objects.
    """
    rng = np.random.default_rng(seed)
    times_s = np.arange(max(round(duration_s * fps), 1)) / fps
    view = np.array([1, size[1] / size[0]])
    spots = np.column_stack(
        [np.linspace(0.6, _TABLE[0] - 0.6, OBJECTS), rng.uniform(0.7, 1.1, OBJECTS)]
    )
    table, drawn_hues = _table(rng, size[0]), rng.uniform(0, 360, OBJECTS)
    stage = _Stage(table, spots, drawn_hues if hues is None else np.array(hues), size)

    targets, actions, swings = _script(rng, times_s)
    gaze = spots[targets] + swings
    tremor = 0.004 * np.sin(times_s[:, None] * [5.0, 3.7])
    corner = _lagged(gaze, _HEAD_LAG_S * fps) - view * [0.5, 0.6] + tremor
    corner = np.clip(corner, 0, _TABLE - view)
    hand = _lagged(spots[targets], _HAND_LAG_S * fps) + swings

    def fetch(number: int) -> av.VideoFrame:
        pose = corner[number], targets[number], gaze[number], hand[number]
        return as_frame(stage.draw(*pose, actions[number] if tools else None))

    video = FrameSequence.of(f"synthetic-{seed}", len(times_s), fetch, fps)
    gaze_px = np.clip((gaze - corner) * size[0], 0, np.subtract(size, 1))
    in_use = (targets[:, None] == np.arange(OBJECTS))[..., None]
    middles = np.hstack([np.where(in_use, gaze[:, None], spots), (hand + _WRIST_OFFSET)[:, None]])
    reach = np.outer([*[_RADIUS] * OBJECTS, _HAND_RADIUS], [-1, -1, 1, 1])
    boxes_px = ((np.tile(middles - corner[:, None], 2) + reach) * size[0]).clip(0, 2 * size)
    return Scene(video, gaze_px, np.array(ACTIONS)[actions]), boxes_px


def turntable(
    seed: int = 0, duration_s: float = 3.0, fps: float = 15.0, size: tuple[int, int] = (160, 120)
) -> Scene:
    """A scene whose future follows from any one frame: the eyes follow a plate on a turntable,
    which makes a quarter turn in 32 frames."""
    rng = np.random.default_rng(seed)
    count = max(round(duration_s * fps), 1)
    angles = rng.uniform(0, 2 * np.pi) + np.arange(count) * np.pi / 64
    hub = rng.uniform(0.46, 0.54, 2) * size
    gaze_px = hub + rng.uniform(0.2, 0.3) * np.column_stack([np.cos(angles), np.sin(angles)]) * size
    backdrop = _table(rng, size[0]).crop((0, 0, *size))
    reach, plate = np.multiply(size, [[0.44], [0.12]])
    ImageDraw.Draw(backdrop).ellipse(
        (*(hub - reach), *(hub + reach)), f"hsl({rng.uniform(0, 360):.0f}, 25%, 22%)"
    )

    def fetch(number: int) -> av.VideoFrame:
        picture = backdrop.copy()
        ImageDraw.Draw(picture).ellipse(
            (*(gaze_px[number] - plate), *(gaze_px[number] + plate)), "#f4f1e8"
        )
        return as_frame(np.asarray(picture))

    return Scene(
        FrameSequence.of(f"turntable-{seed}", count, fetch, fps), gaze_px, np.full(count, "watch")
    )


def _script(rng: np.random.Generator, times_s: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each frame: the object in use, the action, and how far that has moved it."""
    targets, actions, starts_s = [int(rng.integers(OBJECTS))], [int(rng.integers(3))], [0.0]
    while starts_s[-1] <= times_s[-1]:
        near = [spot for spot in (targets[-1] - 1, targets[-1] + 1) if 0 <= spot < OBJECTS]
        targets.append(int(rng.choice(near)))
        actions.append((actions[-1] + int(rng.integers(1, 3))) % 3)
        starts_s.append(starts_s[-1] + rng.uniform(1.8, 3.5))
    event = np.searchsorted(starts_s, times_s, side="right") - 1
    since_s, until_s = times_s - np.take(starts_s, event), np.take(starts_s, event + 1) - times_s
    reach = 0.035 * np.clip(np.minimum(since_s - 0.3, until_s) / 0.25, 0, 1)
    phase, still = 2 * np.pi * since_s, np.zeros_like(since_s)
    paths = np.array(
        [
            [np.cos(1.5 * phase), np.sin(1.5 * phase)],
            [still, np.sin(2.5 * phase)],
            [1.5 * np.sin(1.2 * phase), still],
        ]
    )
    action = np.take(actions, event)
    return np.take(targets, event), action, paths[action, :, np.arange(len(event))] * reach[:, None]


def _lagged(path: np.ndarray, frames: float) -> np.ndarray:
    follower, gain = path.copy(), 1 - np.exp(-1 / frames)
    for index in range(1, len(path)):
        follower[index] = follower[index - 1] + gain * (path[index] - follower[index - 1])
    return follower


def _table(rng: np.random.Generator, width_px: int) -> Image.Image:
    """Wood grain under a few pale mats."""
    size = tuple(np.ceil(_TABLE * width_px).astype(int) + 1)
    grain = sum(
        depth * np.asarray(Image.fromarray(rng.normal(size=shape).astype("f")).resize(size, 3))
        for shape, depth in [((5, 7), 12), ((60, 14), 7), ((40, 70), 3)]
    )
    table = Image.fromarray(np.clip(np.add.outer(grain, [150, 118, 84]), 0, 255).astype(np.uint8))
    pen = ImageDraw.Draw(table)
    for _ in range(12):
        corner = rng.uniform(0, _TABLE) * width_px
        box = [*corner, *(corner + rng.uniform(0.15, 0.35, 2) * width_px)]
        pen.rounded_rectangle(box, width_px / 50, f"hsl({rng.uniform(0, 360):.0f}, 22%, 62%)")
    return table


@dataclass(frozen=True)
class _Stage:
    table: Image.Image
    spots: np.ndarray
    hues: np.ndarray
    size: tuple[int, int]

    def draw(
        self, corner: np.ndarray, target: int, at: np.ndarray, hand: np.ndarray, tool: int | None
    ) -> np.ndarray:
        scale = self.size[0]
        corner_px = np.round(corner * scale)
        picture = self.table.crop((*corner_px, *(corner_px + self.size)))
        pen = ImageDraw.Draw(picture)

        def disc(centre: np.ndarray, radius: float, fill: str | tuple[int, ...]) -> None:
            pen.circle(tuple(centre * scale - corner_px), radius * scale, fill)

        wrist = hand + _WRIST_OFFSET
        elbow = corner + np.array([0.85, self.size[1] / scale + 0.1])
        for index, (spot, hue) in enumerate(zip(self.spots, self.hues, strict=True)):
            centre = at if index == target else spot
            disc(centre, _RADIUS, ImageColor.getrgb(f"hsl({hue:.0f}, 75%, 38%)"))
            disc(centre, _RADIUS / 2, "#f4f1e8")
        arm = [tuple(joint * scale - corner_px) for joint in (wrist, elbow)]
        pen.line(arm, _SLEEVE, round(0.08 * scale))
        if tool is not None:
            outline = (tuple(wrist * scale - corner_px), 0.14 * scale)
            pen.regular_polygon(outline, (3, 4, 16)[tool], fill=("black", "white", "red")[tool])
        disc(wrist, _HAND_RADIUS, _SKIN)
        return np.asarray(picture)
