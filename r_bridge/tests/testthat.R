library(testthat)
library(nnhyptest)

test_check("nnhyptest")
