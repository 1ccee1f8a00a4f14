from tvm import relay

x = relay.var("x", shape=(1, 784))
weight = relay.var("weight", shape=(10, 784))
relay.nn.softmax(relay.nn.dense(x, weight, units=10))
