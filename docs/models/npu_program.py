from npu import Program

code = [("load", {"bank": 0}), ("matmul", {"shift": 7}), ("store", {"bank": 1})]
Program((16, 16), code)
