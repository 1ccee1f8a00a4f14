from tvm.script import relax as R


@R.function
def main(x: R.Tensor((8, 64), "float32"), w: R.Tensor((64, 32), "float32")):
    with R.dataflow():
        y = R.add(R.nn.relu(R.matmul(x, w)), R.matmul(x, w))
        R.output(y)
    return y
