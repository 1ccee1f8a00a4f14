"""Llama 3 8B in relax.frontend.nn, with the entry functions and paged cache of an LLM engine."""

from dataclasses import dataclass

from tvm import te
from tvm.relax.frontend import nn
from tvm.relax.frontend.nn import op, spec
from tvm.relax.frontend.nn.llm.kv_cache import PagedKVCache


@dataclass
class Config:
    layers: int = 32
    width: int = 4096
    hidden: int = 14336
    heads: int = 32
    kv_heads: int = 8
    vocabulary: int = 128256
    #: With any, each layer's MLP is a mixture of that many.
    experts: int = 0


def linear(inputs, outputs):
    return nn.Linear(inputs, outputs, bias=False)


def rms_norm(config):
    return nn.RMSNorm(config.width, axes=-1, epsilon=1e-5, bias=False)


class Attention(nn.Module):
    def __init__(self, config, index):
        self.index, self.heads = index, config.heads
        self.size = config.width // config.heads
        self.all_heads = config.heads + 2 * config.kv_heads
        self.qkv_proj = linear(config.width, self.all_heads * self.size)
        self.o_proj = linear(config.width, config.width)

    def forward(self, hidden, cache):
        qkv = self.qkv_proj(hidden).reshape(*hidden.shape[:2], self.all_heads, self.size)
        mixed = cache.attention_with_fused_qkv(self.index, qkv, self.heads, self.size**-0.5)
        return self.o_proj(mixed.reshape(*hidden.shape))


class GatedMLP(nn.Module):
    def __init__(self, config):
        self.gate_up_proj = linear(config.width, 2 * config.hidden)
        self.down_proj = linear(config.hidden, config.width)

    def forward(self, hidden):
        gate, up = op.split(self.gate_up_proj(hidden), 2, axis=-1)
        return self.down_proj(op.silu(gate) * up)


class Mixture(nn.Module):
    """Every expert sees every token, and the router weighs their answers."""

    def __init__(self, config):
        self.router = linear(config.width, config.experts)
        self.experts = nn.ModuleList([GatedMLP(config) for _ in range(config.experts)])

    def forward(self, hidden):
        shares = op.split(op.softmax(self.router(hidden)), len(self.experts), axis=-1)
        answers = (each(hidden) * share for each, share in zip(self.experts, shares, strict=True))
        return sum(answers, start=next(answers))


class Layer(nn.Module):
    def __init__(self, config, index):
        self.input_layernorm = rms_norm(config)
        self.self_attn = Attention(config, index)
        self.post_attention_layernorm = rms_norm(config)
        self.mlp = Mixture(config) if config.experts else GatedMLP(config)

    def forward(self, hidden, cache):
        hidden = hidden + self.self_attn(self.input_layernorm(hidden), cache)
        return hidden + self.mlp(self.post_attention_layernorm(hidden))


def last_token(hidden):
    batch, length, width = hidden.shape
    return te.compute((batch, 1, width), lambda b, _, w: hidden[b, length - 1, w], name="last")


class Llama(nn.Module):
    def __init__(self, config):
        self.embed_tokens = nn.Embedding(config.vocabulary, config.width)
        self.layers = nn.ModuleList([Layer(config, index) for index in range(config.layers)])
        self.norm = rms_norm(config)
        self.lm_head = linear(config.width, config.vocabulary)

    def forward(self, hidden, cache):
        for layer in self.layers:
            hidden = layer(hidden, cache)
        return self.norm(hidden)

    def embed(self, tokens):
        return self.embed_tokens(tokens)

    def prefill(self, embeddings, cache):
        last = op.tensor_expr_op(last_token, "last_token", [self(embeddings, cache)])
        return self.lm_head(last).astype("float32"), cache

    def decode(self, embeddings, cache):
        return self.lm_head(self(embeddings, cache)).astype("float32"), cache


def llama(param_mode="packed", **sizes):
    """The IRModule. ``packed`` weights are one tuple, and ``plain`` ones a parameter each."""
    config = Config(**sizes)
    model = Llama(config)
    model.to("float16")
    settings = {"$": {"param_mode": param_mode, "effect_mode": "none"}}

    def step(length):
        embeddings = spec.Tensor([1, length, config.width], "float16")
        return {"embeddings": embeddings, "cache": spec.Object(PagedKVCache), **settings}

    embed = {"tokens": spec.Tensor(["length"], "int32"), **settings}
    return model.export_tvm({"prefill": step("length"), "decode": step(1), "embed": embed})[0]
