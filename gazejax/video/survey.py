"""Which frames a file shows, and in what order, found with as little decoding as possible.

A group is the packets from one key frame to the next. In an ordinary group each packet is one
frame, and frames are shown in the order of their stamps. Where the packets give cause to doubt
that, as at a trim, a join or damage, the groups round the place are decoded to find out.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from itertools import dropwhile, pairwise, takewhile
from typing import NamedTuple

import av
import numpy as np

from gazejax.video.bitstream import OrderCount, OrderCounts, may_give_no_frame
from gazejax.video.clock import REORDERED_PACKETS
from gazejax.video.reading import Findings, Reading

# Packets stamped closer than this are hidden frames, or were squeezed in by a muxer at a join.
_CROWDED_S = 0.0015

StartReading = Callable[[], AbstractContextManager[Reading]]


class FirstFrame(NamedTuple):
    """What decoding up to a stream's first frame tells about the stream."""

    place: int
    stamp: float
    delay: int
    """How many packets the decoder holds back in order to reorder frames."""
    interlaced: bool


class Survey(NamedTuple):
    """A stream's frames in the order shown, and where its packets allow decoding to begin."""

    places: np.ndarray
    """Each frame's packet, by its place among the stream's."""
    stamps: np.ndarray
    entries: np.ndarray
    """The places of the key frames from which frames can be told by their packets."""
    damaged: bool
    findings: Findings


def survey(start_reading: StartReading, first: FirstFrame) -> Survey:
    """Reads all of a stream's packets, and decodes those that leave their frames in doubt."""
    keys: dict[int, OrderCount | None] = {}
    hidden, doubts = [], []
    with start_reading() as reading:
        codec = reading.decoder.codec.canonical_name
        is_doubtful = may_give_no_frame(codec)
        order_counts = OrderCounts(codec, reading.decoder.extradata or b"")
        for place, packet in reading.packets():
            if packet.is_keyframe:
                keys[place] = order_counts.of(packet)
            if packet.is_discard:
                hidden.append(place)
            if is_doubtful and is_doubtful(packet):
                doubts.append(place)
    stamps, count = np.array(reading.stamps), len(reading.stamps)
    starts = np.union1d(0, np.array(list(keys), int))
    groups = np.searchsorted(starts, np.arange(count), side="right") - 1
    places = np.delete(np.arange(count), hidden)

    # A loss at the very end takes nothing from the packets before it.
    doubts += [*reading.breaks, *(place for place in reading.losses if place < count)]
    tells_order = not (reading.stamps_in_stored_order or np.isnan(first.stamp))
    if tells_order:
        places = places[np.lexsort((stamps[places], groups[places]))]
        crowded = ~(np.diff(stamps[places]) * reading.tick_s > _CROWDED_S)
        doubts += [*places[:-1][crowded], *places[1:][crowded]]
        doubts += _joins(keys, np.argsort(np.lexsort((stamps, groups))))
    else:
        stamps = np.append(stamps, np.full(first.delay, np.nan))[first.delay :]
    unknown_order = first.delay > 0 and not tells_order
    if first.place != places[0] or unknown_order or first.interlaced:
        doubts += range(first.place + 1)

    entries = starts[: 1 if unknown_order else None]
    found = expected = Survey(places, stamps[places], entries, False, reading.findings)
    if doubts:
        # Trouble reaches back to frames that the decoder still holds, and on into the next group.
        at = np.array(doubts)
        doubted = np.concatenate([groups[np.maximum(at - first.delay - 1, 0)], groups[at]])
        doubted = np.union1d(doubted, np.minimum(doubted + 1, len(starts) - 1))
        runs = np.split(doubted, np.flatnonzero(np.diff(doubted) > 1) + 1)
        edges = np.append(starts, count)
        spans = [range(edges[run[0]], edges[run[-1] + 1]) for run in runs]
        found = _decode_spans(start_reading, expected, spans, starts)
        # If frames are still missing where a span ends, the packets cannot be trusted at all.
        ends = [run[-1] for run in runs if run[-1] + 1 < len(starts)]
        tallies = [np.bincount(groups[s.places], minlength=len(starts)) for s in (expected, found)]
        if (tallies[0][ends] != tallies[1][ends]).any():
            found = _decode_spans(start_reading, expected, [range(count)], starts)
    return found._replace(damaged=found.damaged or bool(reading.losses))


def _joins(keys: dict[int, OrderCount | None], shown_as: np.ndarray) -> Iterator[int]:
    """The key frames whose own counts do not follow on, given each packet's number on screen."""
    for (before, earlier), (place, count) in pairwise(keys.items()):
        if earlier and count and not count.follows(earlier, shown_as[place] - shown_as[before]):
            yield place


def _decode_spans(
    start_reading: StartReading, expected: Survey, spans: list[range], starts: np.ndarray
) -> Survey:
    """Replaces what was expected of some spans of packets by what the decoder makes of them."""
    # The group before a span gives it its reference frames, and later packets push it out.
    runs: list[range] = []
    for span in spans:
        lead_in = int(starts[max(int(np.searchsorted(starts, span.start)) - 1, 0)])
        if runs and lead_in <= runs[-1].stop:
            lead_in = runs.pop().start
        runs.append(range(lead_in, span.stop + REORDERED_PACKETS))
    with start_reading() as reading:
        reading.use_threads(for_display=False)
        packets = reading.packets_again(expected.findings)
        rows = [row[1:] for run in runs for row in reading.frames(_within(packets, run))]
    decoded_places, decoded_stamps = np.reshape(rows, (-1, 2)).T

    # Each packet lies in a numbered stretch: odd ones are spans, and even ones lie between them.
    edges = [edge for span in spans for edge in (span.start, span.stop)]
    places = np.concatenate([expected.places, decoded_places.astype(int)])
    stamps = np.concatenate([expected.stamps, decoded_stamps])
    stretches = np.searchsorted(edges, places, side="right")
    was_decoded = np.arange(len(places)) >= len(expected.places)
    kept = np.flatnonzero(was_decoded == stretches % 2)
    kept = kept[np.argsort(stretches[kept], kind="stable")]
    inside = np.searchsorted(edges, starts, side="right") % 2 == 1
    entries = np.intersect1d(expected.entries, [0, *starts[~inside]])
    damaged = bool((np.searchsorted(edges, reading.losses, side="right") % 2).any())
    return Survey(places[kept], stamps[kept], entries, damaged, expected.findings)


def _within(
    packets: Iterator[tuple[int, av.Packet]], run: range
) -> Iterator[tuple[int, av.Packet]]:
    begun = dropwhile(lambda placed: placed[0] < run.start, packets)
    return takewhile(lambda placed: placed[0] < run.stop, begun)
