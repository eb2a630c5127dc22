"""A reader for each eye tracker and data set."""
