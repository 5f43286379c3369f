PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --no-compile --disable-pip-version-check -c constraints.txt
INSTALLED := .venv/.installed
FOR_DEMO := .venv/.for-demo
COMPILED := .venv/.compiled

# Or each of the commands that the tests start would compile the source anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo kernels test lint openapi clients

install: $(INSTALLED)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

$(INSTALLED): pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --quiet -e '.[demo,dev,text]'
	@touch $@ $(FOR_DEMO)

$(FOR_DEMO): pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing the demo's packages into .venv."
	$(PIP) -e '.[demo]'
	@touch $@

demo: $(FOR_DEMO)
	@$(BIN)/foretaste demo

# Once, rather than in each of the tests' processes.
kernels: $(COMPILED)

$(COMPILED): $(INSTALLED) $(shell find models app/serving -name '*.py')
	$(BIN)/python -m app.serving.precompile
	@touch $@

# More processes than cores, since many tests wait for a thread, a server or a browser.
test: $(COMPILED)
	OMP_NUM_THREADS=1 $(BIN)/pytest --dist worksteal $(if $(ALL),-n 4,-n 3 -m 'not processes')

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
