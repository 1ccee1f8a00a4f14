import pytest

from sphinxcontrib_relayviz.readers.common.scopes import path_scope, weight_scopes


@pytest.mark.parametrize(
    ("name", "scope"),
    [
        ("/encoder/layer.0/attention/self/query/MatMul", "encoder layer 0 attention self query"),
        ("/layer2/layer2.0/downsample/downsample.0/Conv", "layer2 0 downsample 0"),
        ("/attention/attention/key/MatMul", "attention attention key"),
        ("features.3.conv", "features 3 conv"),
        ("/Add", ""),
        ("aten::relu_0", ""),
    ],
)
def test_an_importers_name(name, scope):
    assert path_scope(name) == tuple(scope.split())


MODELS = {
    "decoder": [
        "embed_tokens",
        *(
            f"layers.{layer}.{module}"
            for layer in range(2)
            for module in (
                *("input_layernorm", "self_attn.q_proj", "self_attn.o_proj"),
                *("post_attention_layernorm", "mlp.gate_up_proj", "mlp.down_proj"),
            )
        ),
        "lm_head",
    ],
    "numbered_names": [
        f"h.{layer}.{module}"
        for layer in range(2)
        for module in ("ln_1", "attn.c_attn", "attn.c_proj", "ln_2", "mlp.c_fc", "mlp.c_proj")
    ],
    "sequential": ["stem", "body.0", "body.2", "head.1.fc", "head.2.fc"],
    "stages": [f"stage{s}.unit{u}.{m}" for s in (1, 2) for u in (1, 2) for m in ("bn1", "conv1")],
}


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("prefix", "separator"), [("", "."), ("", "_"), ("p_", "_")])
def test_each_spelling_of_the_weights_gives_their_modules(model, prefix, separator):
    expected = {
        prefix + f"{module}.{parameter}".replace(".", separator): tuple(module.split("."))
        for module in MODELS[model]
        for parameter in ("weight", "bias", "running_var")
    }
    assert weight_scopes(list(expected)) == expected


def test_names_with_no_path_give_no_scope():
    names = ["w1", "bias", "onnx::MatMul_812", "_param_3", "param_4", "table", ""]
    assert not any(weight_scopes(names).values())
