PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test lint docs bench bench-peers

demo: .venv/ready
	$(BIN)/desk demo

test: .venv/ready
	$(BIN)/pytest --quiet --numprocesses auto --maxprocesses 4 --dist worksteal

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: .venv/ready
	$(BIN)/python -c 'from desk.reference import settings_page; print(settings_page(), end="")' > docs/settings.md
	$(BIN)/python scripts/screenshots.py

bench: .venv/ready
	$(BIN)/python -m benchmarks.importing
	$(BIN)/python -m benchmarks.verify
	$(BIN)/python -m benchmarks.help_centre
	$(BIN)/python -m benchmarks.suggestions
	$(BIN)/python -m benchmarks.records
	$(BIN)/python -m benchmarks.stats
	$(BIN)/python -m benchmarks.noticing
	$(BIN)/python -m benchmarks.scale
	$(BIN)/python -m benchmarks.organising

bench-peers: .venv/ready .venv-peers/ready
	$(BIN)/python -m benchmarks.peers .venv-peers/bin/python

.venv/ready: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("desk needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

.venv-peers/ready: benchmarks/peers-requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet --requirement $<
	touch $@
