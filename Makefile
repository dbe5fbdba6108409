PYTHON ?= python$(shell cat .python-version)
BUDGET ?= paper
SEEDS ?= 1
JOBS ?= 1
OUT :=
ARGS :=
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: install demo test reproduce-tables benchmark gpu-check

install: $(INSTALLED)

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -e '.[iqa,raw,cluster,sweep,tensorboard,workspace,video,web,export,rivals,benchmark,dev]'
	touch $@

demo: install
	$(BIN)/lle demo

test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy
	OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n 2 --dist loadfile

reproduce-tables: install
	$(BIN)/lle reproduce --budget $(BUDGET) --seeds $(SEEDS) --jobs $(JOBS) $(if $(OUT),--out '$(OUT)') $(ARGS)

benchmark: install
	$(BIN)/python -m experiments.benchmarks $(ARGS)

gpu-check: install
	$(BIN)/python -m experiments.gpu_check $(ARGS)
