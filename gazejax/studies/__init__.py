"""From a folder of footage to a study's answers: what was looked at, for how long, during what."""
