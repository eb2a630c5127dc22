"""Scoring present gaze and events on many recordings, each as a task of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from gazejax.batch import PerProcess, Task, Workers, run_tasks
from gazejax.evaluation import controls, external, selection, summary
from gazejax.evaluation.event_tables import Segmented, event_tables
from gazejax.evaluation.lineup import Lineup
from gazejax.evaluation.one_pass import score_recording
from gazejax.evaluation.protocols import Protocol
from gazejax.evaluation.saved_gaze import SavedGaze
from gazejax.evaluation.tally import Moment, Tally, worst_apart
from gazejax.models.base import GazeModel
from gazejax.recordings import Collection, Recording
from gazejax.recordings.fingerprints import size_bytes


@dataclass(frozen=True)
class Scoring:
    """What is the same for every recording of an evaluation."""

    lineup: PerProcess[Lineup]
    rules: Protocol
    seed: int
    thumbnails: bool
    """Whether to keep pictures of the worst moments, for a report."""

    def tables(
        self,
        recordings: Sequence[Recording],
        others: Mapping[str, Mapping[Recording, external.Files]],
        found: Collection,
        workers: Workers,
        progress: bool,
    ) -> dict[str, Any]:
        """Gives the fields of `Scores` for gaze and events, or none if nothing could be scored.

        Notes, and the recordings that fail, are added to `found`.
        """
        with_gaze = [each for each in recordings if selection.has_gaze(each, self.rules)]
        beside = controls.for_each(with_gaze)
        if len({each.session_name for each in with_gaze or recordings}) == 1:
            found.notes.append("fixed-point and the intervals need more than one recording")
        lineup = self.lineup()
        decodes = lineup["events"] or any(model.reduction for model in lineup["gaze"].values())
        saved = {each: {tool: files[each] for tool, files in others.items()} for each in recordings}
        tasks = [
            Task(
                each.name,
                partial(self._score, each, beside.get(each), saved[each]),
                size_bytes(each) if decodes else 0,
            )
            for each in recordings
        ]
        tallies: list[Tally] = []
        moments: list[Moment] = []
        segmented: list[Segmented] = []
        for recording, outcome in zip(recordings, run_tasks(tasks, workers, progress), strict=True):
            if outcome.failure:
                found.failures.append(outcome.failure)
                continue
            tally, events, damage, notes = outcome.result
            found.notes.extend(notes)
            found.failures.extend([damage] if damage and not recording.damage else [])
            segmented += [events] if events else []
            tallies += [tally] if tally.frames else []
            moments, tally.worst = worst_apart(moments + tally.worst), []
        if not (tallies or segmented):
            return {}
        tables = (*summary.gaze_tables(tallies, self.rules.name), *event_tables(segmented))
        names = ("gaze", "gaze_by_recording", "events", "events_by_recording")
        return {**dict(zip(names, tables, strict=True)), "tallies": tallies, "moments": moments}

    def _score(
        self,
        recording: Recording,
        beside: Mapping[str, GazeModel] | None,
        saved: Mapping[str, external.Files],
    ) -> tuple[Tally, Segmented | None, str | None, list[str]]:
        tally, lineup = Tally(recording, self.rules), self.lineup()
        gaze = {
            tool: SavedGaze(recording, files.gaze, files.maps)
            for tool, files in saved.items()
            if files.gaze or files.maps
        }
        cuts = {
            tool: external.read_events(f.events, recording) for tool, f in saved.items() if f.events
        }
        gaze_models = {**lineup["gaze"], **beside} if beside else {}
        events, damage = score_recording(
            tally, gaze_models, lineup["events"], gaze, cuts, self.seed, self.thumbnails
        )
        return tally, events, damage, [note for each in gaze.values() for note in each.notes]
