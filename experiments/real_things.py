"""Things by example on real objects: where they are found, and what predicted gaze makes of them.

    python -m experiments.real_things --gtea VIDEOS --data gtea-gaze,tobii-g3,neon

The boxes and points in labels/ are model-labelled. Each --data folder needs a file of boxes there
under its own name. About two minutes.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from absl import flags

from experiments.common import DATA, SMOKE, Experiment, run
from gazejax.errors import InputError
from gazejax.models.registry import Options
from gazejax.recordings import ReadOptions
from gazejax.studies import looking
from gazejax.studies.cache import Cache
from gazejax.studies.demo import save_scene
from gazejax.studies.footage import Footage, find_footage
from gazejax.studies.things.boxes import OTHER, read_boxes
from gazejax.studies.things.describers import Colours, Describer, Tokens
from gazejax.studies.things.lessons import Lessons, lessons_from
from gazejax.studies.watching import Models, patches_of, watch
from gazejax.times import nearest
from gazejax.video import synthetic

GTEA = flags.DEFINE_string("gtea", None, "The folder with GTEA's videos.")
LABELS = Path(__file__).with_name("labels")


def main(experiment: Experiment) -> None:
    """Reports whichever of the two tables its flags give footage for."""
    cache = Cache(experiment.out / "cache")
    if SMOKE.value:
        folder = experiment.out / "synthetic"
        save_scene(folder / "scene", synthetic.scene(0, 1, 15, (160, 120)), tracked=True)
        header = "thing,video,time_s,left_px,top_px,right_px,bottom_px"
        (folder / "synthetic.things.csv").write_text(f"{header}\npot,scene.mp4,0,60,50,100,90\n")
        lessons = learn(folder / "synthetic.things.csv", folder, Colours(), cache)
        shares = [dwell_shares(folder, lessons, Colours(), ["surprise"], cache)]
    elif not (GTEA.value or DATA.value):
        raise InputError("give --gtea or --data, or use --smoke")
    else:
        if GTEA.value:
            caption = "Things at 200 model-labelled points of a video that has no box."
            experiment.report(at_points(Path(GTEA.value), cache), caption, part="points")
        shares = []
        for folder in map(Path, DATA.value):
            lessons = learn(LABELS / f"{folder.name}.things.csv", folder, Tokens(), cache)
            shares += [
                dwell_shares(folder, lessons, Tokens(), ["surprise", "surprise-deep"], cache)
            ]
    if shares:
        report_dwell(experiment, pd.concat(shares))


def learn(table: Path, videos: Path, describer: Describer, cache: Cache) -> Lessons:
    """Learns from boxes whose videos lie in another folder than their table."""
    boxes = pd.read_csv(table)
    boxes["video"] = [videos.absolute() / name for name in boxes["video"]]
    cache.folder.mkdir(parents=True, exist_ok=True)
    boxes.to_csv(cache.folder / table.name, index=False)
    return lessons_from(read_boxes(cache.folder / table.name, []), describer, cache)


def at_points(videos: Path, cache: Cache) -> pd.DataFrame:
    """Gives each thing's precision and recall at the labelled points."""
    points = pd.read_csv(LABELS / "gtea.points.csv")
    lessons = learn(LABELS / "gtea.things.csv", videos, Tokens(), cache)
    [footage] = find_footage([videos / points["video"][0]], ReadOptions(), cache.folder).footage
    watch(footage, Models.chosen(None), Tokens(), cache)
    seen = looking.sight(patches_of(footage, Tokens(), cache), lessons)
    xy = points[["x_px", "y_px"]].to_numpy() / footage.recording.camera.size_px
    glances = nearest(seen.frames, points["frame"].to_numpy())
    found = np.array([*lessons.names, OTHER])[seen.thing_at(glances, xy)]
    rows = {}
    for name, group in {**{name: [name] for name in lessons.names}, "all": lessons.names}.items():
        true, said = points["thing"].isin(group), np.isin(found, group)
        right = (true & (points["thing"] == found)).sum()
        rows[name] = (true.sum(), said.sum(), right / said.sum(), right / true.sum())
    columns = ["points on it", "points found", "precision", "recall"]
    return pd.DataFrame(rows.values(), list(rows), columns).rename_axis("thing")


def dwell_shares(
    folder: Path, lessons: Lessons, describer: Describer, models: Sequence[str], cache: Cache
) -> pd.DataFrame:
    """Gives each thing's share of each clip's frames with gaze, by every method."""
    tables, things = [], len(lessons.names)
    for footage in find_footage([folder], ReadOptions(), cache.folder).footage:
        recording = footage.recording
        unknown_px = np.full_like(recording.gaze_px, np.nan)
        bare = Footage(footage.name, replace(recording, gaze_px=unknown_px), footage.video)
        passes = {
            name: watch(bare, Models(name, Options(), deep_events=False), describer, cache)
            for name in models
        }
        seen = looking.sight(patches_of(footage, describer, cache), lessons)
        edges_s = passes[models[0]].edges_s
        points = {"recorded": recording.gaze_xy, "centre": np.full_like(unknown_px, 0.5)}
        points |= {f"{name}, point": each.gaze_xy for name, each in passes.items()}
        looks = {
            name: looking.looks_of_points(seen, things, edges_s, xy) for name, xy in points.items()
        }
        for name, each in passes.items():
            looks[f"{name}, map"] = looking.looks_of_maps(
                seen, things, edges_s, each.maps_s, each.maps
            )
        shares = {name: each.shares[recording.valid].mean(axis=0) for name, each in looks.items()}
        table = pd.DataFrame(shares).assign(
            source=folder.name, clip=footage.name, thing=lessons.names
        )
        tables.append(table[looks["recorded"].in_view.mean(axis=0) > 0.25])
    return pd.concat(tables).set_index(["source", "clip", "thing"]).astype(float) * 100


def report_dwell(experiment: Experiment, shares: pd.DataFrame) -> None:
    """Sets each method's dwell beside that from recorded gaze."""
    caption = "Dwell in % of each clip, for things that are in view in a quarter of it or more."
    experiment.report(shares, caption, part="clips")
    recorded, others = shares["recorded"], shares.drop(columns="recorded")
    errors = others.sub(recorded, axis=0)
    favourites = shares.groupby(["source", "clip"]).idxmax()
    table = pd.DataFrame(
        {
            "mean absolute error": errors.abs().mean(),
            "mean error": errors.mean(),
            "correlation": others.corrwith(recorded) if len(shares) > 1 else np.nan,
            "clips with the right favourite": favourites.eq(favourites["recorded"], axis=0).sum(),
        }
    ).loc[others.columns]
    caption = f"Against recorded gaze, in % of a clip, over {len(shares)} pairs of clip and thing."
    experiment.report(table.rename_axis("gaze"), caption, part="dwell")


if __name__ == "__main__":
    run(main)
