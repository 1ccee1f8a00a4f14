"""The zoo's torch models. Each function gives a module and its example inputs.

They have their published sizes, or with ``small=True`` two narrow layers.
"""

import torch
import transformers
from torch import nn

SMALL_ENCODER = {
    "hidden_size": 16,
    "intermediate_size": 64,
    "num_attention_heads": 2,
    "num_hidden_layers": 2,
}


def tokens(length):
    return torch.ones(1, length, dtype=torch.int64)


def gpt2(small=False):
    sizes = {"n_embd": 16, "n_head": 2, "n_layer": 2, "vocab_size": 100} if small else {}
    config = transformers.GPT2Config(**sizes, use_cache=False)
    return transformers.GPT2LMHeadModel(config).eval(), (tokens(8 if small else 128),)


def bert(small=False):
    config = transformers.BertConfig(**({**SMALL_ENCODER, "vocab_size": 100} if small else {}))
    length = 8 if small else 128
    model = transformers.BertForSequenceClassification(config)
    return model.eval(), (tokens(length), tokens(length))


def vit(small=False):
    sizes = {**SMALL_ENCODER, "image_size": 32} if small else {}
    config = transformers.ViTConfig(**sizes, num_labels=1000)
    image = torch.zeros(1, 3, config.image_size, config.image_size)
    return transformers.ViTForImageClassification(config).eval(), (image,)


def whisper(small=False):
    """The size that is called base."""
    width, heads, layers, frames = (16, 2, 2, 20) if small else (512, 8, 6, 3000)
    stack = {"layers": layers, "attention_heads": heads, "ffn_dim": 4 * width}
    config = transformers.WhisperConfig(
        **{f"{side}_{key}": size for side in ("encoder", "decoder") for key, size in stack.items()},
        d_model=width,
        max_source_positions=frames // 2,
        use_cache=False,
    )
    inputs = torch.zeros(1, config.num_mel_bins, frames), None, tokens(8 if small else 32)
    return transformers.WhisperForConditionalGeneration(config).eval(), inputs


class ConvPair(nn.Sequential):
    def __init__(self, before, after):
        super().__init__()
        for channels in (before, after):
            self.append(nn.Conv2d(channels, after, 3, padding=1, bias=False))
            self.append(nn.BatchNorm2d(after))
            self.append(nn.ReLU())


class Expansion(nn.Module):
    def __init__(self, channels):
        super().__init__()
        self.upsample = nn.ConvTranspose2d(2 * channels, channels, 2, stride=2)
        self.convs = ConvPair(2 * channels, channels)

    def forward(self, below, across):
        return self.convs(torch.cat((across, self.upsample(below)), dim=1))


class UNet(nn.Module):
    def __init__(self, widths, classes=2):
        super().__init__()
        self.encoder = nn.ModuleList(map(ConvPair, (3, *widths), widths))
        self.bottleneck = ConvPair(widths[-1], 2 * widths[-1])
        self.decoder = nn.ModuleList(map(Expansion, reversed(widths)))
        self.head = nn.Conv2d(widths[0], classes, 1)

    def forward(self, image):
        features, skips = image, []
        for level in self.encoder:
            skips.append(level(features))
            features = nn.functional.max_pool2d(skips[-1], 2)
        features = self.bottleneck(features)
        for level in self.decoder:
            features = level(features, skips.pop())
        return self.head(features)


def unet(small=False):
    widths, side = ((4, 8), 16) if small else ((64, 128, 256, 512), 256)
    return UNet(widths).eval(), (torch.zeros(1, 3, side, side),)


MODELS = {build.__name__: build for build in (gpt2, bert, vit, whisper, unet)}
