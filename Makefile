# Each target sets up what it needs in .venv/. Delete that folder to start again.

CONDA ?= $(firstword $(foreach name,micromamba mamba conda,$(shell command -v $(name))))
PYTHON ?= python3
PIP = .venv/bin/python -m pip install --quiet --disable-pip-version-check
RUN = PATH="$(CURDIR)/.venv/bin:$$PATH"
PYTEST = $(RUN) OMP_NUM_THREADS=1 pytest --numprocesses auto --maxprocesses 4

.PHONY: demo test test-slow lint docs readme env

demo: .venv/.package
	@$(RUN) nnhyptest demo

test: env
	$(PYTEST) -m 'not slow' --dist loadfile

# These are few and long, so they are shared out one by one.
test-slow: env
	$(PYTEST) -m slow --dist load --maxschedchunk 1

lint: env
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports
	$(RUN) griffe check nnhyptest --search . --against $(firstword $(shell cat .ci/released))

docs: env
	$(RUN) sphinx-build --fail-on-warning --quiet docs docs/_build/html

readme: .venv/.package
	$(RUN) python docs/readme.py

env: .venv/.tools

.venv/.tools: .venv/.package
	$(PIP) --editable '.[dev]'
	@touch $@

.venv/.package: pyproject.toml | .venv/.python
	$(PIP) --editable .
	@touch $@

.venv/.python:
ifneq ($(CONDA),)
	test -x .venv/bin/python || MAMBA_ALWAYS_YES=true CONDA_ALWAYS_YES=true \
		"$(CONDA)" env create --quiet --prefix "$(CURDIR)/.venv" --file environment.yml
else
	$(PYTHON) -m venv .venv
	@if ! command -v Rscript >/dev/null; then \
		echo "R is missing, so statsmodels' GAM stands in for mgcv: see docs/install.md."; \
	elif ! $(PIP) $$(Rscript -e 'cat(if (getRversion() < "4.5") "rpy2==3.6.6 rpy2-rinterface==3.6.5" else "rpy2")'); then \
		echo "rpy2 did not install, so statsmodels' GAM stands in for mgcv: see docs/install.md."; \
	fi
endif
	@touch $@
