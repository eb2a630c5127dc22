"""A study at a glance: one page, with no script, that links to every recording's review page."""

from gazejax.viz.study.charts import STRIP_STEPS
from gazejax.viz.study.page import write_study_page

__all__ = ["STRIP_STEPS", "write_study_page"]
