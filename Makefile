# Each target sets up what it needs in .venv/. Delete that folder to start again.

CONDA ?= $(firstword $(foreach name,micromamba mamba conda,$(shell command -v $(name))))
PYTHON ?= python3
PIP = .venv/bin/python -m pip install --quiet --disable-pip-version-check
RUN = PATH="$(CURDIR)/.venv/bin:$$PATH"
PYTEST = $(RUN) OMP_NUM_THREADS=1 pytest --numprocesses auto --maxprocesses 4
# The user's own R, if there is one.
RSCRIPT ?= $(or $(shell command -v Rscript),$(CURDIR)/.venv/bin/Rscript)
IN_R = $(RUN) RETICULATE_PYTHON="$(CURDIR)/.venv/bin/python"

.PHONY: demo test test-slow lint docs readme env peers r r-tarball r-check

demo: .venv/.package
	@$(RUN) nnhyptest demo
	@$(RUN) nnhyptest demo --method permutation

test: env peers
	$(PYTEST) -m 'not slow' --dist loadfile

# These are few and long, so they are shared out one by one.
test-slow: env peers
	$(PYTEST) -m slow --dist load --maxschedchunk 1

lint: env
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports
	! $(RUN) griffe check nnhyptest --search . --against $(firstword $(shell cat .ci/released)) 2>&1 \
		| grep --invert-match --fixed-strings --file .ci/breaks

docs: env
	$(RUN) sphinx-build --fail-on-warning --quiet docs docs/_build/html

readme: env
	$(RUN) python docs/readme.py

r: .venv/.package
	"$(RSCRIPT)" r_bridge/tools/install.R "$(CURDIR)/.venv/bin/python"

# With a wheel inside, so that it can set up Python where there is no clone. This runs the vignette.
r-tarball: env
	rm -rf dist/r && mkdir -p dist/r && cp -R r_bridge dist/r/source
	$(RUN) python -m build --wheel --no-isolation --outdir dist/r/source/inst/python >/dev/null
	cd dist/r && $(IN_R) R CMD build source

# R CMD check runs the examples and testthat, but ends well after a warning.
r-check: r-tarball peers
	cd dist/r && $(IN_R) _R_CHECK_TESTS_NLINES_=0 \
		R CMD check --no-manual --ignore-vignettes nnhyptest_*.tar.gz
	! grep '^Status:.*WARNING' dist/r/nnhyptest.Rcheck/00check.log
	$(IN_R) R_LIBS=dist/r/nnhyptest.Rcheck LINTR_ERROR_ON_LINT=true \
		Rscript -e 'lintr::lint_dir("r_bridge")'

env: .venv/.tools

# The R packages with which ours is tested to work.
peers: .venv/.peers

.venv/.peers: | .venv/.tools
ifneq ($(CONDA),)
	"$(CONDA)" install --yes --quiet --prefix "$(CURDIR)/.venv" --override-channels --channel conda-forge \
		r-broom r-car r-emmeans r-fixest r-geepack r-ggplot2 r-lme4 r-marginaleffects r-mice \
		r-modelsummary r-multcomp
endif
	@touch $@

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
