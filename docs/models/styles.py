def offloaded(node):
    if node.op in ("nn.dense", "nn.conv2d") and node.dtype == "float32":
        return {"shape": "box3d", "fillcolor": "gold", "tooltip": "On the NPU"}
    return None
