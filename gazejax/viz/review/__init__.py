"""The review page: one HTML file on which a person checks gaze and corrects events."""

from gazejax.viz.review.contents import (
    ExampleBox,
    ReviewEvents,
    ReviewGaze,
    ReviewThings,
    SavePlaces,
    Visit,
)
from gazejax.viz.review.page import write_review

__all__ = [
    "ExampleBox",
    "ReviewEvents",
    "ReviewGaze",
    "ReviewThings",
    "SavePlaces",
    "Visit",
    "write_review",
]
