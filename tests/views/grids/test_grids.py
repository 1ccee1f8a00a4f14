from tests.readers import cases

WITH_TIRX = ["tvm-0.25", "tvm-0.26", "relax"]
OLDEST_AND_NEWEST = ["relay", "relax"]

# 0.26 has the layouts of 0.27.
test_layouts = cases.tests("views.grids.layout_cases", ["tvm-0.25", "relax"])
test_index_maps = cases.tests("views.grids.index_map_cases", OLDEST_AND_NEWEST)
test_accesses = cases.tests("views.grids.access_cases", OLDEST_AND_NEWEST)
test_tirx = cases.tests("views.grids.tirx_cases", WITH_TIRX)
test_instructions = cases.tests("views.grids.instruction_cases", WITH_TIRX)
test_runs = cases.tests("views.grids.run_cases", OLDEST_AND_NEWEST)
