"""Frozen, pretrained networks that describe pictures, behind one interface.

An encoder's weights are downloaded on first use. Importing this package loads neither JAX nor
Flax, so the names in `ENCODERS` can be listed at no cost.

    >>> encoder = named(DEFAULT_ENCODER)
    >>> encoder.cell_px, encoder.map_channels, encoder.vector_channels
    (16, 256, 512)
"""

from gazejax.errors import InputError
from gazejax.networks.encoders.download import PublishedWeights
from gazejax.networks.encoders.interface import Encoder, Encoding, Network, Tensors

__all__ = ["DEFAULT_ENCODER", "ENCODERS", "Encoder", "Encoding", "named"]

DEFAULT_ENCODER = "resnet18"
"""The name of the encoder that trained models use unless another is asked for."""


def _resnet(tensors: Tensors, precision: str) -> Network:
    from gazejax.networks.encoders.resnet import ResNet18

    return ResNet18.from_tensors(tensors, precision)


def _dinov2(tensors: Tensors, precision: str) -> Network:
    from gazejax.networks.encoders.dinov2 import Dinov2

    return Dinov2.from_tensors(tensors, precision)


ENCODERS = {
    DEFAULT_ENCODER: Encoder(
        PublishedWeights(
            "timm/resnet18.a1_in1k",
            sha256="80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
            variable="GAZEJAX_RESNET18",
        ),
        _resnet,
        cell_px=16,
        map_channels=256,
        vector_channels=512,
    ),
    "dinov2": Encoder(
        PublishedWeights(
            "facebook/dinov2-small",
            sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
            variable="GAZEJAX_DINOV2",
        ),
        _dinov2,
        cell_px=14,
        map_channels=384,
        vector_channels=384,
    ),
}
"""Every encoder, by the name that `--features` takes."""


def named(name: str) -> Encoder:
    """Returns the encoder of this name, or raises an `InputError` that lists the names."""
    if name not in ENCODERS:
        raise InputError(f"there is no encoder named {name!r}; choose {' or '.join(ENCODERS)}")
    return ENCODERS[name]
