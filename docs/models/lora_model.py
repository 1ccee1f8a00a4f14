from tvm import relay


def linear(x, name, inputs, outputs):
    return relay.nn.dense(x, relay.var(f"{name}.weight", shape=(outputs, inputs)))


def adapted(x, name, inputs, outputs):
    update = linear(linear(x, f"{name}.a", inputs, 8), f"{name}.b", 8, outputs)
    return linear(x, f"{name}.base", inputs, outputs) + update


hidden = relay.nn.relu(adapted(relay.var("x", shape=(1, 784)), "hidden", 784, 256))
relay.nn.softmax(adapted(hidden, "head", 256, 10))
