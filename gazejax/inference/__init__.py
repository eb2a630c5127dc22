"""Running models over video, and the results that come of it."""
