# Each target installs what it needs into .venv. ARGS goes to pytest: make test ARGS="-k zipf"
PYTHON ?= python3
WERROR ?= OFF
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet
export PATH := $(CURDIR)/$(BIN):$(PATH)

# Folders are listed too: their times show that a file was added or removed.
CPP_TREE := $(shell find cpp)
CPP_FILES := $(shell find cpp tests -name '*.cpp' -o -name '*.hpp')
BUILT := $(VENV)/built-werror-$(WERROR)

.PHONY: demo test test-slow lint format bench clean
.NOTPARALLEL:

demo: $(BUILT)
	$(BIN)/lexcount demo

test: $(BUILT) $(VENV)/has-extras $(VENV)/group-test $(VENV)/has-vocabularies
	$(BIN)/pytest $(ARGS)

test-slow:
	$(MAKE) test ARGS='-m slow $(ARGS)'

lint: $(VENV)/has-extras $(VENV)/group-test $(VENV)/group-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	@$(BIN)/clang-format --dry-run --Werror $(CPP_FILES)

format: $(VENV)/group-lint
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	@$(BIN)/clang-format -i $(CPP_FILES)

bench: $(BUILT) $(VENV)/has-extras $(VENV)/group-bench $(VENV)/has-vocabularies
	$(BIN)/pytest -c bench/pytest.ini $(or $(ONLY),bench) $(ARGS)

clean:
	rm -rf $(VENV) build dist

$(VENV)/has-pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "lexcount needs Python 3.11 or newer: make PYTHON=/path/to/python3")'
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) 'pip>=26.3'
	@touch $@

$(VENV)/group-%: pyproject.toml $(VENV)/has-pip
	$(INSTALL) --group $*
	@touch $@

$(VENV)/has-dependencies: pyproject.toml $(VENV)/has-pip
	$(INSTALL) --only-deps .
	@touch $@

$(VENV)/has-extras: pyproject.toml $(VENV)/has-pip
	@echo "Installing the extras. The first time, llama.cpp takes several minutes to compile."
	$(INSTALL) --only-deps '.[generate,cluster]'
	@touch $@

$(VENV)/has-vocabularies: pyproject.toml $(VENV)/has-pip
	$(INSTALL) --no-deps --group vocabularies
	@touch $@

# Editable, so Python changes need no install; the kept build folder makes C++ builds incremental.
$(BUILT): CMakeLists.txt $(CPP_TREE) $(VENV)/has-dependencies $(VENV)/group-build
	@rm -f $(VENV)/built-*
	$(INSTALL) --no-deps --no-build-isolation --editable . \
	    -Cbuild-dir=$(VENV)/build -Ccmake.define.LEXCOUNT_WERROR=$(WERROR)
	@touch $@
