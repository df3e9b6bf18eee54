PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
# PyTorch's build: cpu, cu126 or cu132. pip's configured indexes must offer it.
# A later installation keeps the build that was last asked for.
ASKED_BUILD := $(TORCH_BUILD)
TORCH_BUILD ?= $(shell cat .venv/torch-build 2> /dev/null)
# The builds for CUDA 12.6 end with PyTorch 2.14.
OLDER_TORCH = s/^torch==.*/torch==2.14.1/; s/^torchvision==.*/torchvision==0.29.1/
PINS = sed '$(if $(filter cu126,$(TORCH_BUILD)),$(OLDER_TORCH))' constraints.txt
TORCH = $(shell $(PINS) | sed -nE 's/^(torch|torchvision)==.*/&+$(1)/p')

.PHONY: always install demo test lint gpu-check

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt .python-version $(if $(ASKED_BUILD),always)
	$(PYTHON) -m venv .venv
# A machine with neither a GPU nor a cluster behind it is spared CUDA, if pip can find that build.
	command -v nvidia-smi || command -v sbatch || test -n "$(TORCH_BUILD)" \
		|| $(BIN)/python -m pip install --quiet $(call TORCH,cpu) 2> /dev/null || true
	$(if $(TORCH_BUILD),$(BIN)/python -m pip install $(call TORCH,$(TORCH_BUILD)))
	$(PINS) > .venv/constraints.txt
	$(BIN)/python -m pip install --constraint .venv/constraints.txt --editable ".[dev]"
# pip compiles what it installs, but not an editable package.
	$(BIN)/python -m compileall -q src
	echo $(TORCH_BUILD) > .venv/torch-build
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
