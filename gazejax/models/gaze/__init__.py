"""The models that say where the wearer looks now."""
