PYTHON ?= python3
BIN := .venv/bin
# The checkout's Python comes first, so only a change to the messages or the dependencies needs a new install.
RUN := PYTHONPATH=$(CURDIR) $(BIN)/python

.PHONY: demo test generate benchmark

demo: .venv/installed
	$(RUN) -m humotion_ros demo
	$(RUN) -m humotion_ros viewer

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(RUN) -m pytest --numprocesses auto --maxprocesses 2 --dist loadfile

generate: .venv/installed
	$(RUN) tools/generate.py

benchmark: .venv/installed
	$(RUN) -m benchmarks

.venv/installed: pyproject.toml setup.py CMakeLists.txt $(wildcard cmake/* msg/* srv/* compat/*/msg/*)
	$(PYTHON) -m venv .venv
	rm -rf build
	$(BIN)/pip install '.[test]'
	touch $@
