"""The models that say where the wearer will look."""
