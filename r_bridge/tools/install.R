# Install the R package from this clone, and have it use the Python given. This is `make r`.

python <- commandArgs(TRUE)
folder <- normalizePath("r_bridge")

if (file.access(.libPaths()[1], 2) != 0) {
  own <- strsplit(Sys.getenv("R_LIBS_USER"), .Platform$path.sep)[[1]][1]
  dir.create(own, showWarnings = FALSE, recursive = TRUE)
  .libPaths(own)
}

has <- function(name, least = "0") {
  nzchar(system.file(package = name)) && utils::packageVersion(name) >= least
}
imports <- trimws(strsplit(read.dcf(file.path(folder, "DESCRIPTION"), "Imports"), ",")[[1]])
names <- sub(" .*", "", imports)
least <- ifelse(names == imports, "0", gsub(".*>= |[)]", "", imports))
if (length(lacking <- names[!mapply(has, names, least)])) {
  if ("@CRAN@" %in% getOption("repos")) utils::chooseCRANmirror(ind = 1)
  utils::install.packages(lacking)
}

r_command <- function(...) {
  if (system2(file.path(R.home("bin"), "R"), c("CMD", ...)) != 0) quit(status = 1)
}
# In an environment that was not activated, pandoc is off the path.
Sys.setenv(RETICULATE_PYTHON = python, RSTUDIO_PANDOC = dirname(python))
can_knit <- has("rmarkdown") && rmarkdown::pandoc_available()
setwd(tempdir())
r_command("build", if (!can_knit) "--no-build-vignettes", shQuote(folder))
r_command("INSTALL", "-l", shQuote(.libPaths()[1]), list.files(pattern = "^nnhyptest_"))
nnhyptest::nn_setup(python)
message("In ", file.path(R.home("bin"), "R"), ", run library(nnhyptest).")
