PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
# PyTorch's build: cpu, cu126 or cu130. pip's configured indexes must offer it.
TORCH_BUILD ?=
TORCH = $(shell sed -nE 's/^(torch|torchvision)==.*/&+$(1)/p' constraints.txt)

.PHONY: always install demo test lint gpu-check

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt $(if $(TORCH_BUILD),always)
	$(PYTHON) -m venv .venv
# A machine with neither a GPU nor a cluster behind it is spared CUDA, if pip can find that build.
	command -v nvidia-smi || command -v sbatch || test -n "$(TORCH_BUILD)" \
		|| $(BIN)/python -m pip install --quiet $(call TORCH,cpu) 2> /dev/null || true
	$(if $(TORCH_BUILD),$(BIN)/python -m pip install $(call TORCH,$(TORCH_BUILD)))
	$(BIN)/python -m pip install --constraint constraints.txt --editable ".[dev]"
	touch $@

demo: install
	$(BIN)/sotlab experiment=demo

test: install
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

gpu-check: install
	$(BIN)/python -m benchmarks.gpu_check

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
