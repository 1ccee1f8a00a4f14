# Both TVMs install as `tvm`, so each has an environment of its own under .venv/.
PYTHON ?= python3
OLDEST_PYTHON ?= python3.10
BIN := .venv/relay/bin
PYTEST_ARGS ?= -n auto
# Compiling takes most of an install's time, and few of the modules are ever imported.
INSTALL := -m pip install --quiet --no-compile
# The tests start hundreds of processes, each of which would compile the package again.
unexport PYTHONDONTWRITEBYTECODE
# Otherwise TVM 0.19 tries to download tuning logs whenever it builds a Relay program.
export TOPHUB_LOCATION := NONE

TESTED := .venv/relay/tested .venv/relax/tested .venv/no-tvm/ready
NEED_NO_TVM := cache project render review test_conflicts.py test_manual.py test_options.py test_records.py \
  test_saved.py \
  $(addprefix links/,lint scan site rewrite/test_markdown.py rewrite/test_rst.py) \
  $(addprefix private/test_,docutils.py sphinx.py) \
  $(addprefix runner/test_,cpus.py direct.py states.py) \
  $(addprefix operators/test_,matching.py table.py) \
  $(addprefix views/costs/test_,formulas.py metrics.py operators.py pictures.py) views/timeline \
  $(addprefix views/overview/test_,authored.py first_picture.py stages.py truth.py)

.PHONY: environments docs check test test-oldest test-sphinx-8 test-importers test-tilelang \
  pictures lint bench clean
docs: .venv/relay/ready .venv/relax/ready
	$(BIN)/sphinx-build -W --keep-going -b html -d docs/_build/doctrees docs docs/_build/html

# The README's pictures. A code host shows only files that are committed.
RENDER := .venv/relax/bin/python -m sphinxcontrib_relayviz render
pictures: .venv/relax/ready
	$(RENDER) docs/models/imported/gpt2.json --blocks none -o docs/pictures/gpt2.svg
	$(RENDER) docs/models/repeated_product.py --passes EliminateCommonSubexpr --step last \
	  -o docs/pictures/pass.svg
	$(RENDER) docs/models/accumulator.py --shapes 16x8 -o docs/pictures/layout.svg

check: lint .venv/no-tvm/ready
	.venv/check/bin/pytest $(PYTEST_ARGS) $(addprefix tests/,$(NEED_NO_TVM))

test: $(TESTED) .venv/tvm-0.25/ready .venv/tvm-0.26/ready
	$(BIN)/pytest --ignore tests/importers --ignore tests/tilelang $(PYTEST_ARGS)

# The oldest Python and Sphinx that we support, and the versions that TVM's own docs use.
test-oldest: .venv/oldest/ready $(TESTED)
	.venv/oldest/bin/pytest $(PYTEST_ARGS) $(addprefix tests/,views render ext links project private review cli)

test-sphinx-8: .venv/sphinx-8/ready $(TESTED)
	.venv/sphinx-8/bin/pytest $(PYTEST_ARGS) $(addprefix tests/,display private/test_sphinx.py \
	  ext/test_builders.py ext/test_hosts.py links/rewrite/test_gallery.py)

# torch and transformers are no dependencies of ours, so they have an environment of their own.
test-importers: .venv/torch/ready
	.venv/torch/bin/pytest $(PYTEST_ARGS) tests/importers

# TileLang carries a TVM of its own.
test-tilelang: .venv/tilelang/ready
	.venv/tilelang/bin/pytest $(PYTEST_ARGS) tests/tilelang

lint: .venv/check/ready node_modules/.package-lock.json
	.venv/check/bin/ruff check .
	.venv/check/bin/ruff format --check .
	.venv/check/bin/mypy
	.venv/check/bin/lint-imports
	npm run --silent lint

bench: .venv/relay/tested .venv/relax/tested .venv/torch/ready
	$(BIN)/python -m benchmarks.builds
	$(BIN)/python -m benchmarks.sizes
	$(BIN)/python -m benchmarks.models
	$(BIN)/python -m benchmarks.imported
	$(BIN)/python -m benchmarks.grids
	$(BIN)/python -m benchmarks.links

environments: $(TESTED) \
  $(patsubst %,.venv/%/ready,oldest sphinx-8 torch tilelang check tvm-0.25 tvm-0.26)

clean:
	rm -rf docs/_build docs/gallery docs/sg_execution_times.rst

PACKAGES_relay := -e ".[relay,docs]"
PACKAGES_relax := -e ".[relax]"
# 0.19's ONNX importer needs onnx.mapping, which onnx 1.19 dropped.
TEST_PACKAGES_relay := -e ".[relay,docs,test]" "onnx<1.19"
TEST_PACKAGES_relax := -e ".[relax,docs]" onnx
PACKAGES_check := -e ".[docs,test,lint]"
PACKAGES_tvm-0.25 := apache-tvm==0.25.0.post1 apache-tvm-ffi==0.1.12
PACKAGES_tvm-0.26 := apache-tvm==0.26.0
PACKAGES_torch := -e ".[relax]" torch==2.13.0 "transformers==4.57.*" onnx hypothesis pytest pytest-xdist
PACKAGES_tilelang := -e . torch==2.13.0 tilelang==0.1.16 hypothesis pytest pytest-xdist
PACKAGES_no-tvm := -e .
PACKAGES_oldest := $(TEST_PACKAGES_relay) "sphinx==7.4.*"
PACKAGES_sphinx-8 := $(TEST_PACKAGES_relay) "sphinx==8.1.*" "sphinx-gallery==0.20.*"

.venv/oldest/ready: override PYTHON := $(OLDEST_PYTHON)

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund

.venv/%/ready: pyproject.toml Makefile
	$(PYTHON) -m venv .venv/$*
	.venv/$*/bin/python $(INSTALL) $(PACKAGES_$*)
	touch $@

.venv/%/tested: .venv/%/ready
	.venv/$*/bin/python $(INSTALL) $(TEST_PACKAGES_$*)
	touch $@
