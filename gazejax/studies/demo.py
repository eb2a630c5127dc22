"""A small study of synthetic scenes, which needs no input and no download."""

from pathlib import Path

import av
import numpy as np

from gazejax.files import Output, PathLike, as_json, write_text, writing
from gazejax.files.tables import gaze_columns, write_columns
from gazejax.metrics.segments import run_starts
from gazejax.studies.run import Study, study
from gazejax.studies.things.describers import Colours
from gazejax.video import synthetic
from gazejax.video.encode import encoder_options
from gazejax.viz.review import ExampleBox

_POTS = {"blue pot": 210, "orange pot": 35, "green pot": 150}
"""The hue of each kind of object on the table, in degrees."""
_TRACKED = {"P01/morning": True, "P01/evening": True, "P02/morning": True, "P03/morning": False}
"""Each recording, and whether its true gaze is saved with it as a tracker's would be."""
_CORRECTED = ("P01", "P02")
"""The participants whose true events are saved, as a person's corrections would be."""
_DURATION_S, _FPS, _SIZE_PX = 16, 15, (400, 300)
_MARKED_FRAMES = (15, 90)
_LEAST_BOX_PX = 12


def demo_study(folder: Output) -> Study:
    """Films some scenes into `scenes/`, marks things in the first, and studies all in `study/`."""
    footage, out = folder / "scenes", folder / "study"
    kinds = np.resize(list(_POTS), synthetic.OBJECTS).tolist()
    boxes: list[ExampleBox] = []
    for seed, (name, tracked) in enumerate(_TRACKED.items()):
        scene, boxes_px = synthetic.scene_with_boxes(
            seed, _DURATION_S, _FPS, _SIZE_PX, hues=[_POTS[kind] for kind in kinds]
        )
        save_scene(footage / name, scene, tracked)
        if name.startswith(_CORRECTED):
            _save_events(footage / f"{name}.events.csv", scene.actions)
        boxes = boxes or [
            ExampleBox(thing, Path(f"../scenes/{name}.mp4"), frame / _FPS, *box_px)
            for frame in _MARKED_FRAMES
            for thing, box_px in zip([*kinds, "hand"], boxes_px[frame], strict=True)
            if min(box_px[2:] - box_px[:2]) >= _LEAST_BOX_PX
        ]
    boxes.sort(key=lambda box: [*_POTS, "hand"].index(box.thing))
    columns = zip(ExampleBox._fields, zip(*boxes, strict=True), strict=True)
    write_columns(out / "things.csv", {name: (cells, ".1f") for name, cells in columns})
    return study(footage.path, out.path, force=folder.force, describer=Colours())


def _save_events(path: Output, actions: np.ndarray) -> None:
    starts = run_starts(actions)
    ends = np.append(starts[1:], len(actions))
    columns = {"start_frame": starts, "end_frame": ends, "label": actions[starts]}
    write_columns(path, {name: (cells, "") for name, cells in columns.items()})


def save_scene(place: PathLike, scene: synthetic.Scene, tracked: bool) -> None:
    """Saves a scene as a camera would: NAME.mp4, NAME.json and, if `tracked`, gaze as NAME.csv."""
    video, named = scene.video, Output.of(place)
    folder = Output(named.path.parent, named.origin, named.force)
    # Not by `write_video`, whose files are marked as overlays and so are never taken for footage.
    with writing(folder / f"{named.path.name}.mp4") as path, av.open(str(path), "w") as container:
        options = encoder_options(video.width_px, video.height_px)
        stream = container.add_stream("libx264", round(video.fps), options)
        stream.width, stream.height = video.width_px, video.height_px
        for picture in video.pictures():
            container.mux(stream.encode(picture.frame))
        container.mux(stream.encode())
    write_text(folder / f"{named.path.name}.json", as_json({"fov_deg": synthetic.FOV_DEG}))
    if tracked:
        columns = gaze_columns(np.arange(len(scene.gaze_px)), video.times_s(), scene.gaze_px)
        write_columns(folder / f"{named.path.name}.csv", columns)
