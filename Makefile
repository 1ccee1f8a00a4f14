# Both TVMs install as `tvm`, so each has an environment of its own under .venv/.
PYTHON ?= python3
OLDEST_PYTHON ?= python3.10
BIN := .venv/relay/bin
PYTEST_ARGS ?= -n auto

.PHONY: docs test test-oldest test-sphinx-8 lint bench clean
docs: .venv/relay/ready .venv/relax/ready
	$(BIN)/sphinx-build -W --keep-going -b html -d docs/_build/doctrees docs docs/_build/html

test: $(foreach name,relay relax tvm-0.25 tvm-0.26 no-tvm,.venv/$(name)/ready)
	$(BIN)/pytest $(PYTEST_ARGS)

# The oldest Python and Sphinx that we support, and the versions that TVM's own docs use.
test-oldest: .venv/oldest/ready .venv/relax/ready .venv/no-tvm/ready
	.venv/oldest/bin/pytest $(PYTEST_ARGS) $(addprefix tests/,views render ext links commands)

test-sphinx-8: .venv/sphinx-8/ready .venv/relax/ready .venv/no-tvm/ready
	.venv/sphinx-8/bin/pytest $(PYTEST_ARGS) $(addprefix tests/,ext gallery links/test_gallery.py)

lint: .venv/relay/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/relay/ready
	$(BIN)/python -m benchmarks.builds
	$(BIN)/python -m benchmarks.sizes
	$(BIN)/python -m benchmarks.links

clean:
	rm -rf docs/_build docs/gallery docs/sg_execution_times.rst

# 0.19's ONNX importer needs onnx.mapping, which onnx 1.19 dropped.
PACKAGES_relay := -e ".[relay,docs,test,lint]" "onnx<1.19"
PACKAGES_relax := -e ".[relax,docs]" onnx
PACKAGES_tvm-0.25 := apache-tvm==0.25.0.post1 apache-tvm-ffi==0.1.12
PACKAGES_tvm-0.26 := apache-tvm==0.26.0
PACKAGES_no-tvm := -e .
PACKAGES_oldest := $(PACKAGES_relay) "sphinx==7.4.*"
PACKAGES_sphinx-8 := $(PACKAGES_relay) "sphinx==8.1.*" "sphinx-gallery==0.20.*"

.venv/oldest/ready: override PYTHON := $(OLDEST_PYTHON)

.venv/%/ready: pyproject.toml Makefile
	$(PYTHON) -m venv .venv/$*
	.venv/$*/bin/python -m pip install --quiet $(PACKAGES_$*)
	touch $@
