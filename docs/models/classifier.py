import tvm
from tvm import relax
from tvm.relax.frontend import nn
from tvm.s_tir import dlight


class Classifier(nn.Module):
    def __init__(self):
        self.hidden = nn.Linear(784, 128)
        self.scores = nn.Linear(128, 10, bias=False)

    def forward(self, x):
        return self.scores(nn.relu(self.hidden(x)))


def schedule_for_gpu(module):
    rules = dlight.gpu.GEMV(), dlight.gpu.Reduction(), dlight.gpu.Fallback()
    with tvm.target.Target("nvidia/nvidia-a100"):
        return dlight.ApplyDefaultSchedule(*rules)(module)


mod, params = Classifier().export_tvm({"forward": {"x": nn.spec.Tensor([1, 784], "float32")}})
pipeline = [relax.get_pipeline("zero"), schedule_for_gpu]
