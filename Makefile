PYTHON ?= python3
BIN := .venv/bin
UV := $(BIN)/uv --quiet

.PHONY: demo test test-integration lint generate lock bench calibration

demo: .venv/.installed
	$(BIN)/python examples/demo.py

test: .venv/.developed
	$(BIN)/pytest -n auto --ignore tests/integration

test-integration: .venv/.developed build/tools/.installed
	$(BIN)/pytest -n auto --dist loadfile tests/integration

lint: .venv/.developed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

generate: .venv/.installed
	$(BIN)/python tools/generate.py

lock: .venv/.installed
	$(UV) pip compile pyproject.toml --extra skops --extra onnx --extra xgboost --extra lightgbm --extra alerts \
		--python-version 3.11 --python-platform linux --no-header --no-annotate \
		--upgrade --output-file container/requirements.txt

bench: .venv/.installed
	$(BIN)/python benchmarks/speed.py peers
	$(BIN)/python benchmarks/features.py

calibration: .venv/.installed
	$(BIN)/python benchmarks/calibration.py
	$(BIN)/python benchmarks/refits.py
	$(BIN)/python benchmarks/planted.py
	$(BIN)/python benchmarks/releases.py

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	$(UV) pip install --python .venv --compile-bytecode --editable .
	touch $@

.venv/.developed: .venv/.installed
	$(UV) pip install --python .venv --compile-bytecode --editable . --requirements pyproject.toml --all-extras --group dev
	touch $@

build/tools/.installed: tests/integration/install-tools.sh
	$< $(CURDIR)/build/tools
	touch $@
