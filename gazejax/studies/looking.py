"""From gaze and the places of things to what was looked at in each frame, and to visits."""

from typing import NamedTuple

import numpy as np
import scipy

from gazejax.studies.things import finder
from gazejax.studies.things.lessons import NONE, Lessons
from gazejax.studies.things.patches import PatchFile, unpack
from gazejax.times import nearest
from gazejax.vision.filters import area_matrix

LONGEST_BLINK_S = 0.4
"""A visit goes on through a loss of recorded gaze that is no longer than this."""
SHORTEST_PREDICTED_VISIT_S = 1.0
"""Predicted gaze follows no single glance of the eyes, so it gets no visit shorter than this."""
LEAST_PREDICTED_SHARE = 0.25
"""Predicted gaze visits the thing that holds most of its map, if that is at least this much."""
_JUMP_PATCHES = 1.0
"""Gaze that moves further between two frames may have gone to another thing."""
_BLOCK_GLANCES = 32


class Sightings(NamedTuple):
    """Where the things lie in each glance at a video."""

    frames: np.ndarray
    """The frame of each glance."""
    leads: np.ndarray
    """int8 (glances, rows, columns): how clearly each patch shows its likeliest thing. It is
    positive where that thing lies."""
    likeliest: np.ndarray
    """int8 of the same shape: the number of that thing."""

    @property
    def grid(self) -> np.ndarray:
        """The thing in each patch, or `NONE`."""
        return np.where(self.leads > 0, self.likeliest, np.int8(NONE))

    def thing_at(self, glances: np.ndarray, xy: np.ndarray) -> np.ndarray:
        """Gives the thing at each point (as fractions of the frame) of these glances, or `NONE`."""
        places = np.array([glances, *(xy[:, ::-1] * self.leads.shape[1:] - 0.5).T])
        lead = scipy.ndimage.map_coordinates(self.leads, places, float, order=1, mode="nearest")
        thing = scipy.ndimage.map_coordinates(self.likeliest, places, order=0, mode="nearest")
        return np.where(lead > 0, thing, NONE)


def sight(patches: PatchFile, lessons: Lessons) -> Sightings:
    """Finds the things in every glance at a video, reading only a few glances at a time."""
    count = len(patches)
    spread = np.unique(np.linspace(0, count - 1, finder.SAMPLE_GLANCES).astype(int))
    fitted, parts = finder.fit(lessons, unpack(patches[spread])), []
    for first in range(0, count, _BLOCK_GLANCES):
        records = patches[first : first + _BLOCK_GLANCES]
        leads = fitted.leads(unpack(records))
        sixteenths = np.ceil(16 * leads.max(axis=-1)).clip(-127, 127).astype(np.int8)
        parts.append((records["frame"].copy(), sixteenths, leads.argmax(axis=-1).astype(np.int8)))
    return Sightings(*map(np.concatenate, zip(*parts, strict=True)))


class Looks(NamedTuple):
    """What was looked at, with a row for each frame."""

    shares: np.ndarray
    """(frames, things): how much of the frame's time goes to each thing, from 0 to 1."""
    visited: np.ndarray
    """The thing that is being visited, or `NONE`."""
    in_view: np.ndarray
    """(frames, things): whether each thing is anywhere in the picture."""

    @classmethod
    def at_nothing(cls, frames: int) -> "Looks":
        """Gives the looks of a study that has no things."""
        return cls(np.zeros((frames, 0)), np.full(frames, NONE), np.zeros((frames, 0), bool))

    def without_short_visits(self, edges_s: np.ndarray) -> "Looks":
        """Drops the visits that predicted gaze cannot resolve. Their dwell still counts."""
        visited = self.visited.copy()
        for start, end in stretches(visited):
            if edges_s[end] - edges_s[start] < SHORTEST_PREDICTED_VISIT_S:
                visited[start:end] = NONE
        return self._replace(visited=visited)


def looks_of_points(seen: Sightings, things: int, edges_s: np.ndarray, xy: np.ndarray) -> Looks:
    """Gives each frame to the thing on which its gaze lands.

    Things move between glances, and the eyes go with them. So as long as gaze does not jump, it
    is taken to rest on what it lay on in the nearest glance.

    Args:
        seen: where the things lie.
        things: how many there are.
        edges_s: the time at which each frame begins, and then the end of the last.
        xy: gaze (frames, 2) as fractions of the frame, with NaN where there is none.
    """
    time_s, rows = edges_s[:-1], np.flatnonzero(np.isfinite(xy[:, 0]))
    closest = nearest(time_s[seen.frames], time_s)
    steps = np.linalg.norm(np.diff(xy[rows], axis=0) * seen.leads.shape[:0:-1], axis=1)
    jumps = (steps > _JUMP_PATCHES) | (np.diff(time_s[rows]) > LONGEST_BLINK_S)
    rest = np.full(len(xy), -1)  # Each stretch without a jump has its own number.
    rest[rows] = np.append(0, jumps.cumsum())[: len(rows)]

    glance, anchor = closest[rows], rows
    other = (glance + np.sign(rows - seen.frames[glance])).clip(0, len(seen.frames) - 1)
    for candidate in (other, glance):
        same_rest = rest[seen.frames[candidate]] == rest[rows]
        glance = np.where(same_rest, candidate, glance)
        anchor = np.where(same_rest, seen.frames[candidate], anchor)
    looked_at = np.full(len(xy), NONE)
    looked_at[rows] = seen.thing_at(glance, xy[anchor])

    shares = looked_at[:, None] == np.arange(things)
    visited = looked_at.copy()
    gaps = np.flatnonzero(np.diff(rows) > 1)
    for before, after in zip(rows[gaps], rows[gaps + 1], strict=True):
        is_blink = edges_s[after] - edges_s[before + 1] <= LONGEST_BLINK_S
        if is_blink and looked_at[before] == looked_at[after]:
            visited[before:after] = looked_at[before]
    return Looks(shares.astype(np.float32), visited, _in_view(seen, things)[closest] | shares)


def looks_of_maps(
    seen: Sightings, things: int, edges_s: np.ndarray, maps_s: np.ndarray, maps: np.ndarray
) -> Looks:
    """Gives each thing the part of each frame's time that a predicted map puts on it.

    `maps` is (samples, rows, columns) over the whole frame, at the times `maps_s`. The other
    arguments are those of `looks_of_points`.
    """
    glances_s, grid = edges_s[seen.frames], seen.grid
    rows, columns = map(area_matrix, grid.shape[1:], maps.shape[1:])
    mass = np.zeros((len(grid), things), np.float32)
    for glance, sample in enumerate(nearest(maps_s, glances_s)):
        on_patches = (rows.T @ maps[sample] @ columns).ravel()
        mass[glance] = np.bincount(grid[glance].ravel() + 1, on_patches, things + 1)[1:]
    closest = nearest(glances_s, edges_s[:-1])
    visited = np.where(mass.max(axis=1) >= LEAST_PREDICTED_SHARE, mass.argmax(axis=1), NONE)
    looks = Looks(mass.clip(0, 1)[closest], visited[closest], _in_view(seen, things)[closest])
    return looks.without_short_visits(edges_s)


def stretches(visited: np.ndarray) -> np.ndarray:
    """Gives the first frame and the end frame of each stretch of looking at one thing.

    >>> stretches(np.array([NONE, 0, 0, 1, NONE])).tolist()
    [[1, 3], [3, 4]]
    """
    edges = np.flatnonzero(np.diff(visited, prepend=NONE, append=NONE))
    return np.column_stack([edges[:-1], edges[1:]])[visited[edges[:-1]] != NONE]


def _in_view(seen: Sightings, things: int) -> np.ndarray:
    grid = seen.grid
    return np.column_stack([(grid == thing).any(axis=(1, 2)) for thing in range(things)])
