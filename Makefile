PYTHON ?= python3
VENV := .venv
INSTALL := $(VENV)/bin/python -m pip install --quiet --constraint constraints.txt
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH):$(CURDIR)/.tools/bin:$(CURDIR)/.tools/sbin:/usr/sbin

.PHONY: run test lint constraints

run: $(VENV)/.base  ## Start the server with a simulated camera.
	$(VENV)/bin/hearthwatch serve --demo

test: $(VENV)/.dev  ## Install what the tests need, and run them.
	tests/install-servers
	$(VENV)/bin/pytest $(ARGS)

lint: $(VENV)/.dev
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

constraints: $(VENV)/.dev  ## Pin what is installed. CUDA's packages follow from torch.
	$(VENV)/bin/python -m pip list --format=freeze --exclude-editable \
		| grep -viE '^(nvidia|cuda|triton|pip=|setuptools=|uv=)' > constraints.txt

$(VENV)/bin/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml constraints.txt | $(VENV)/bin/python
	$(INSTALL) --editable .
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(VENV)/bin/python
	$(INSTALL) --editable '.[train,cluster,dev]'
	touch $@ $(VENV)/.base
