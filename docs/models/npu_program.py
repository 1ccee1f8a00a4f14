from npu import Program

Program((16, 16), [("load", {"bank": 0}), ("matmul", {"shift": 7}), ("store", {"bank": 1})])
