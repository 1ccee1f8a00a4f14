from tvm.tirx.layout import S, TileLayout, laneid

accumulator = TileLayout(S[(2, 8, 4, 2) : (2, 4 @ laneid, 1 @ laneid, 1)])
