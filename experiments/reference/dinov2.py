"""DINOv2-small as the transformers library computes it."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from transformers import Dinov2Config, Dinov2Model

from experiments.reference.resnet import standardised
from gazejax.networks.encoders import Encoding


def load(weights: Path, attention: str = "eager") -> Any:
    """Builds the model from a weights file. "sdpa" attention is faster, but cannot be read."""
    config = Dinov2Config(hidden_size=384, num_attention_heads=6, image_size=518)
    return Dinov2Model.from_pretrained(
        None, config=config, state_dict=load_file(weights), attn_implementation=attention
    )


@torch.inference_mode()
def encode(model: Any, pictures: np.ndarray) -> Encoding:
    """Encodes RGB pictures (batch, height, width, 3) from 0 to 255."""
    batch, height, width, _ = pictures.shape
    grid = height // model.config.patch_size, width // model.config.patch_size
    pixels = standardised(torch.tensor(pictures).permute(0, 3, 1, 2) / 255).to(model.dtype)
    output = model(pixels, output_attentions=model.config._attn_implementation == "eager")
    tokens, attention = output.last_hidden_state.float().numpy(), None
    if output.attentions:
        attention = output.attentions[-1][:, :, 0, 1:].float().numpy().reshape(batch, -1, *grid)
    return Encoding(tokens[:, 1:].reshape(batch, *grid, -1), tokens[:, 0], attention)
