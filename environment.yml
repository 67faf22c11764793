name: nnhyptest
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - r-base>=4.5
  - r-mgcv
  - r-mass
  - r-nnet
  - r-survey
  - r-survival
  - r-gap.datasets
  - r-bit64
  - r-data.table
  - r-haven
  - r-hms
  - r-tibble
  - rpy2
  - pytorch-cpu
  - numba
  - libopenblas
