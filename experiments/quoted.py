"""Figures as the two papers print them. Nothing here was measured by this project."""

import pandas as pd


def _quoted(columns: list[str], rows: dict[str, tuple]) -> pd.DataFrame:
    names = [f"{column} (quoted)" for column in columns]
    return pd.DataFrame.from_dict(rows, "index", float, names)


# Aakur and Bagavathi. Their model is the one that `surprise-paper` implements.
TABLE_1 = _quoted(
    ["GTEA+ °", "GTEA °"],
    {
        "cnn-lstm": (9.82, 16.49),
        "two-stream": (5.52, 11.35),
        "two-stream-lstm": (5.35, 10.71),
        "surprise-paper": (11.6, 9.2),
    },
)
TABLE_2 = _quoted(
    ["GTEA °", "GTEA+ °"],
    {
        "surprise-paper": (9.2, 11.6),
        "surprise-flow": (10.1, 13.8),
        "surprise-saccade": (12.5, 14.6),
        "aim": (14.2, 15.0),
        "gbvs": (15.3, 14.7),
        "obdl": (15.6, 19.9),
        "aws": (17.5, 14.8),
        "aws-d": (18.2, 16.0),
        "itti": (18.4, 19.9),
        "imsig": (19.0, 16.5),
        "ldtat": (7.6, 4.0),
        "yin": (8.4, 7.9),
        "dfg": (10.5, 6.6),
        "salicon": (16.5, 15.6),
        "center": (10.2, 8.6),  # From Huang et al. 2018, Table 1.
    },
)
TABLE_3 = _quoted(
    ["accuracy %"],
    {
        "spatial-cnn": (54.1,),
        "bi-lstm": (55.5,),
        "egonet": (57.6,),
        "dilated-tcn": (58.3,),
        "ed-tcn": (64.1,),
        "surprise-paper, 3D-CNN features": (35.17,),
        "surprise-paper, per video": (57.92,),
    },
)

# The supplement of Deep Future Gaze.
TABLE_S4 = _quoted(
    ["mean", "median", "variance"],
    {
        "GTEA, gaze": (20.4, 13.5, 508),
        "GTEA, camera": (6.7, 3.6, 92),
        "GTEA+, gaze": (7.1, 5.0, 89),
        "GTEA+, camera": (9.9, 5.8, 135),
    },
)
TABLE_S5 = _quoted(
    ["GTEA °", "GTEA AUC", "GTEA+ °", "GTEA+ AUC"],
    {
        "dfg, frame 16": (11.7, 0.850, 6.6, 0.945),
        "salicon, frame 16": (18.4, 0.710, 11.4, 0.916),
        "dfg, frame 32": (11.8, 0.838, 7.5, 0.943),
        "salicon, frame 32": (16.6, 0.767, 19.5, 0.722),
    },
)
TABLE_S6 = _quoted(
    ["GTEA °", "GTEA AUC"],
    {
        f"trained on {trained}, frames {span}": pair
        for trained, errors, aucs in (
            (2, [11.6], [0.85]),
            (4, [12.0, 12.1], [0.84, 0.84]),
            (8, [11.4, 11.5, 11.6], [0.86, 0.86, 0.85]),
            (16, [11.3, 10.9, 11.3, 12.2], [0.86, 0.86, 0.86, 0.84]),
            (32, [10.7, 11.0, 11.2, 11.3, 11.4], [0.88, 0.88, 0.88, 0.86, 0.85]),
        )
        for span, pair in zip(
            ("1-2", "3-4", "5-8", "9-16", "17-32"), zip(errors, aucs, strict=True), strict=False
        )
    },
)
TABLE_S7 = _quoted(
    ["GTEA+ accuracy %"],
    {
        "guess at random": (2.3,),
        "stip": (14.9,),
        "cuboids": (22.7,),
        "c3d, gaze none": (26.9,),
        "c3d, gaze center": (13.6,),
        "c3d, gaze predicted": (28.5,),
        "c3d, gaze recorded": (33.5,),
    },
)


def beside(measured: pd.DataFrame, quoted: pd.DataFrame, rows: str = "model") -> pd.DataFrame:
    """Puts a paper's columns to the right of the measured ones, matching the rows by name."""
    return pd.concat([measured, quoted], axis=1).rename_axis(rows)
