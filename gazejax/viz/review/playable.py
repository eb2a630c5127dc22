"""A file that browsers play, in which each frame is at the time that gazejax gives it.

The video's own file serves if it can. Otherwise its packets move to a new container if they can,
which loses nothing and is as quick as copying. Only the rest is encoded again.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.stream import Stream

from gazejax.errors import DamagedVideo
from gazejax.files import Origin, Output, writing
from gazejax.files.progress import progress_bar
from gazejax.video import Video
from gazejax.video.container import MADE_BY, VideoFile
from gazejax.video.encode import playable_form, write_frames
from gazejax.video.sound import SoundTrack
from gazejax.video.streams import kind_of, open_container

_MP4_CODECS, _WEBM_CODECS = {"h264", "vp9", "av1"}, {"vp8", "vp9", "av1"}
"""What browsers decode whatever the hardware. HEVC is not among them."""
_PIXEL_FORMATS = {"yuv420p", "yuvj420p"}
_SOUND_CODECS = {"aac", "mp3", "opus", "vorbis", "flac"}
_SAME_TIME_S = 0.001
_INTO_FRAME_S = 0.004
"""How far into a frame the page seeks, as player.js has it."""
_FOR_STEPPING = {"bf": "0", "g": "60"}
"""Frames that are stored in order, near to a key frame, are found exactly and at once."""
_TALLEST_PX = 1080
"""Pictures that must be encoded again are scaled down to this, which fills a screen."""
_RECIPE = "1"
"""Raise this to have the copies that earlier versions made replaced."""


class _Timing(NamedTuple):
    """When each packet is shown and decoded, in ticks from the first frame, in stored order."""

    shown: np.ndarray
    decoded: np.ndarray
    """NaN where the container does not say."""
    keys: np.ndarray
    """The places of the key frames."""

    def seeks_exactly(self, margin: float) -> bool:
        """Whether a seek to `margin` into any frame begins at a key frame before that frame.

        Chromium picks the key frame by its decoding time plus the lag of the file's first packet.
        Where a later one lags more, as it does after a pause, the frames before it are skipped.
        """
        keys, ordered = self.keys[1:], np.sort(self.shown)
        picked_from = self.decoded[keys] + self.shown[0] - self.decoded[0]
        last_before = ordered[np.searchsorted(ordered, self.shown[keys]) - 1]
        return bool((last_before + margin < picked_from).all())

    def with_even_lag(self) -> "_Timing":
        """Gives decoding times by which every key frame lags alike."""
        ordered = np.sort(self.shown)
        return self._replace(decoded=ordered - (ordered - self.shown).max())


def playable_file(video: Video, page: Output, progress: bool = False) -> Path:
    """Gives the video's own file if browsers play it, and otherwise a copy beside the page."""
    settings = {"fps": video.fps, "duration_s": video.duration_s}
    origin = Origin("review", {video.name: video.files}, settings, _RECIPE if video.files else None)
    copy = Output(page.path.with_suffix(".playable.mp4"), origin)
    if copy.is_current():
        return copy.path
    copy = replace(copy, force=page.force)
    if isinstance(video, VideoFile):
        with open_container(video.files[0]) as container:
            timing = _playable_timing(video, container)
            if timing and _plays_as_it_is(video, container, timing):
                return video.files[0]
            fits_mp4 = _codec(container.streams[video.stream_index]) in _MP4_CODECS
        if timing and fits_mp4:
            _repack(video, timing.with_even_lag(), copy)
            return copy.path
    write_frames(copy, _frames(video, progress), video.fps, video, _FOR_STEPPING)
    return copy.path


def _playable_timing(video: VideoFile, container: InputContainer) -> _Timing | None:
    """Gives the packets' timing, if a browser would find in them each frame that gazejax does."""
    stream = container.streams[video.stream_index]
    assert isinstance(stream, av.VideoStream)
    swap, mirror_x, mirror_y = video.orientation
    mirrored = swap ^ mirror_x ^ mirror_y  # Browsers turn a picture, but not all mirror it.
    known = _codec(stream) in _MP4_CODECS | _WEBM_CODECS and stream.pix_fmt in _PIXEL_FORMATS
    if mirrored or not known:
        return None
    times_s, damage = video.listing()
    if damage:
        return None
    rows = [(each.pts, each.dts, each.is_keyframe) for each in _packets(video, container)]
    *stamps, is_key = np.array(rows, float).reshape(-1, 3).T
    shown, decoded = np.array(stamps) - video.first.stamp
    shown_s = np.sort(shown[shown >= 0]) * video.tick_s
    same = len(shown_s) == len(times_s) and np.allclose(shown_s, times_s, rtol=0, atol=_SAME_TIME_S)
    keys, ordered = np.flatnonzero(is_key), np.sort(shown)
    if not same or not (np.diff(ordered) > 0).all():
        return None
    # Chromium fails on frames that are stored after a key frame but shown before it.
    closed = (shown == ordered)[keys].all()
    # Except in H.264, it gives every frame the usual length, which hides one that comes sooner.
    even = (1 / video.fps - np.diff(shown_s) < _INTO_FRAME_S).all()
    return _Timing(shown, decoded, keys) if closed and (even or _codec(stream) == "h264") else None


def _plays_as_it_is(video: VideoFile, container: InputContainer, timing: _Timing) -> bool:
    codec = _codec(container.streams[video.stream_index])
    if kind_of(container) == "mov":
        exact = codec in _MP4_CODECS and timing.seeks_exactly(_INTO_FRAME_S / video.tick_s)
    else:
        exact = video.files[0].suffix.lower() == ".webm" and codec in _WEBM_CODECS
    return (
        exact
        and container.streams.video[0].index == video.stream_index
        and all(_codec(sound) in _SOUND_CODECS for sound in container.streams.audio[:1])
        # Browsers disagree on whether time counts from 0 or from the first frame.
        and abs(video.origin_s) < _SAME_TIME_S
    )


def _repack(video: VideoFile, timing: _Timing, copy: Output) -> None:
    """Copies the packets into an MP4 file whose first frame is at 0."""
    frame_ticks = max(round(1 / (video.fps * video.tick_s)), 1)
    with (
        open_container(video.files[0]) as source,
        writing(copy) as scratch,
        av.open(str(scratch), "w", "mp4", {"movflags": "faststart"}) as target,
    ):
        target.metadata["comment"] = MADE_BY
        stream = target.add_stream_from_template(source.streams[video.stream_index], opaque=True)
        sound = SoundTrack(target, video)
        for place, packet in enumerate(_packets(video, source)):
            packet.pts, packet.dts = int(timing.shown[place]), int(timing.decoded[place])
            packet.stream, packet.duration = stream, frame_ticks
            target.mux(packet)
            sound.write_until(timing.decoded[place] * video.tick_s)
        sound.write_until((timing.shown.max() + frame_ticks) * video.tick_s)


def _packets(video: VideoFile, container: InputContainer) -> Iterator[av.Packet]:
    """The video's packets from its first key frame on."""
    packets = filter(lambda each: each.size, container.demux(container.streams[video.stream_index]))
    return dropwhile(lambda packet: not packet.is_keyframe, packets)


def _frames(video: Video, progress: bool) -> Iterator[tuple[float, av.VideoFrame]]:
    convert, label = playable_form(video, _TALLEST_PX), f"copying {Path(video.name).name}"
    with (
        progress_bar(label, video.span_s * video.fps, " frames", progress) as advance,
        suppress(DamagedVideo),  # Whoever read the gaze has already said so.
    ):
        for picture in video.pictures(for_display=True):
            yield picture.time_s, convert(picture.frame)
            advance(1)


def _codec(stream: Stream) -> str | None:
    """The name of a stream's format, whichever decoder reads it."""
    return stream.codec_context.codec.canonical_name if stream.codec_context else None
