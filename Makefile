PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: install demo test lint openapi clients

install: $(INSTALLED)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

$(INSTALLED): pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[demo,dev,text]'
	@touch $@

demo: $(INSTALLED)
	@$(BIN)/foretaste demo

test: $(INSTALLED)
	$(BIN)/pytest -n 2

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy clients/generate.py clients/python/src/foretaste_client
	$(BIN)/lint-imports --no-logo

openapi: $(INSTALLED)
	$(BIN)/python -m tests.app.releases.openapi.document

clients: openapi
	cd clients/typescript && npm ci --silent --no-audit --no-fund
	$(BIN)/python clients/generate.py
