"""Writes the zoo's saved graphs beside this file, so that the manual builds without torch.

Run ``python save.py [NAME ...]`` with TVM 0.27, torch, transformers, onnx and this package.
MiniLM and Kokoro are downloaded from Hugging Face. The other models need no trained weights.
"""

import sys
from pathlib import Path

import onnx
import torch
from architectures import MODELS
from huggingface_hub import hf_hub_download
from transformers.modeling_utils import no_init_weights

from sphinxcontrib_relayviz import saved, snapshot
from sphinxcontrib_relayviz.graph import Step

ONNX_FILES = {
    "minilm": ("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"),
    "minilm_int8": ("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"),
    "kokoro": ("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx"),
}


def source(name):
    if name in ONNX_FILES:
        return onnx.load(hf_hub_download(*ONNX_FILES[name]))
    with no_init_weights():  # Memory that is never written costs nothing.
        model, inputs = MODELS[name]()
    model.apply(lambda module: hasattr(module, "tie_weights") and module.tie_weights())
    with torch.no_grad():
        return torch.export.export(model, inputs)


if __name__ == "__main__":
    for name in sys.argv[1:] or [*MODELS, *ONNX_FILES]:
        text = saved.dumps((Step(snapshot(source(name))),))
        Path(__file__).with_name(f"{name}.json").write_text(text, "utf-8")
        print(f"{name}.json: {len(text) // 1000} kB")
