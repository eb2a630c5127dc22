"""The neural networks, as Flax NNX modules, and the pretrained encoders that feed them.

Channels come last, and every convolution is `layers.Conv`. Nothing is imported here, because Flax
takes long to load and most commands do not need it.
"""
