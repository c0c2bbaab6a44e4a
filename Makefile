PYTHON ?= python3
VENV := .venv
INSTALL := $(VENV)/bin/python -m pip install --quiet --constraint constraints.txt
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH):$(CURDIR)/.tools/bin:$(CURDIR)/.tools/sbin:/usr/sbin

.PHONY: run test lint constraints model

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

TRAIN = $(VENV)/bin/hearthwatch train fire-smoke --data $(DATA)/fire \
	--clips $(DATA)/video/train.csv --clear $(DATA)/objects

model: $(VENV)/.dev  ## Train the shipped model again from DATA, into runs/fire-smoke.
	test -d "$(DATA)/fire" || { echo "usage: make model DATA=FOLDER"; exit 2; }
	test -f runs/first/manifest.json || $(TRAIN) --out runs/first --set training.epochs=7 \
		--set training.held_out_clip_share=0.5 --set training.teacher=null
	$(VENV)/bin/hearthwatch calibrate --model runs/first --clips $(DATA)/video/train.csv
	test -f runs/second/manifest.json || $(TRAIN) --out runs/second --start-from runs/first \
		--set training.learning_rate=0.0016 --set training.seed=1 --set training.parent_share=0.35
	$(TRAIN) --out runs/fire-smoke --start-from runs/second --set training.epochs=2 \
		--set training.learning_rate=0.0008 --set training.seed=2
	$(VENV)/bin/hearthwatch calibrate --model runs/fire-smoke --data $(DATA)/fire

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
