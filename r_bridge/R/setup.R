#' Set up the Python package
#'
#' The statistics are those of the Python package nnhyptest, in the version of this R package.
#' `nn_setup()` installs it, and records where, so that later R sessions find it.
#'
#' You may never need to call it. The first analysis uses the first of these:
#'
#' 1. A Python that you chose for reticulate, as with `RETICULATE_PYTHON`,
#'    [reticulate::use_python()] or an active virtual environment.
#' 2. The Python that `nn_setup()` recorded.
#' 3. A Python that has nnhyptest: in R's own conda environment, on the path, or in the working
#'    folder, as a `.venv` is.
#' 4. An environment that [reticulate::py_require()] makes, with Python itself if need be. This
#'    needs the network, and on Linux it downloads several gigabytes, most of them for torch.
#'
#' The package does not need rpy2: mgcv runs in your own R session.
#'
#' @param python The path of a Python, 3.11 or later, to use. nnhyptest is installed in it unless
#'   it has this version already. By default it is that of 2 or 3 below, or else a new virtual
#'   environment named `r-nnhyptest`.
#' @param source Where to install from: the path of a clone or a wheel, or a git URL. By default,
#'   where this R package came from.
#' @return The path of the Python, invisibly. It is recorded in the folder
#'   `tools::R_user_dir("nnhyptest", "config")`.
#' @examples
#' \dontrun{
#' nn_setup()
#' nn_setup(python = "~/nnhyptest/.venv/bin/python")
#' }
#' @export
nn_setup <- function(python = NULL, source = NULL) {
  if (!is.null(source) && !rlang::is_string(source)) refuse("argument", "source must be one path.")
  if (!is.null(python) && !(rlang::is_string(python) && utils::file_test("-f", python))) {
    refuse("argument", "python must be the path of a Python program, and ", deparse1(python),
           " is none.")
  }
  python <- if (is.null(python)) found_python() else path.expand(python)
  is_ready <- !is.null(python) && has_own_version(python) && works(python)
  if (!is_ready || !is.null(source)) {
    source <- source %||% python_source() %||% refuse(
      "argument", "This copy of the R package does not say where it came from. Give source = the ",
      "path or git URL of the nnhyptest repository."
    )
    wanted <- requirement(source)
    python <- python %||% new_environment()
    install_into(python, wanted)
  }
  # The program itself may be a link out of its environment, which must not be followed.
  python <- file.path(normalizePath(dirname(python), "/"), basename(python))
  dir.create(dirname(record_path()), showWarnings = FALSE, recursive = TRUE)
  writeLines(enc2utf8(python), record_path(), useBytes = TRUE)
  is_running <- reticulate::py_available()
  if (!is_running) reticulate::use_python(python, required = TRUE)
  message("nnhyptest will use ", python, if (is_running) ", once you restart R", ".")
  invisible(python)
}

# A library that it needs may have been removed.
works <- function(python) {
  code <- shQuote("import sys; del sys.path[0]; import nnhyptest._r")
  system2(python, c("-c", code), stdout = FALSE, stderr = FALSE) == 0
}

new_environment <- function() {
  if (!reticulate::virtualenv_exists("r-nnhyptest")) {
    starter <- reticulate::virtualenv_starter(">=3.11") %||% refuse(
      "backend", "No Python of version 3.11 or later was found. Run ",
      'reticulate::install_python("3.12"), and then nn_setup() again.'
    )
    reticulate::virtualenv_create("r-nnhyptest", starter, packages = FALSE)
  }
  reticulate::virtualenv_python("r-nnhyptest")
}

install_into <- function(python, wanted) {
  pip <- function(...) system2(python, c("-m", "pip", "install", ..., shQuote(wanted)))
  # pip keeps another build that has the same version number.
  failed <- pip() != 0 || (is.null(version_in(python)) && pip("--force-reinstall", "--no-deps"))
  if (failed) {
    refuse("backend", "pip could not install ", wanted, " in ", python, ". See its output above.")
  }
  if (!has_own_version(python)) {
    refuse(
      "backend", wanted, " is not nnhyptest ", own_version(), " with its side for R. Give source ",
      "= the repository at the commit that this R package came from."
    )
  }
}

# The tarball of `make r-tarball` brings a wheel.
python_source <- function() {
  wheels <- list.files(system.file("python", package = "nnhyptest"), "[.]whl$", full.names = TRUE)
  if (length(wheels)) wheels[1] else recorded_source(utils::packageDescription("nnhyptest"))
}

# From the fields that remotes or pak add to the DESCRIPTION as they install.
recorded_source <- function(fields) {
  host <- sub("^api[.]|/api/v3$", "", fields$RemoteHost)
  switch(fields$RemoteType %||% "none",
    git = ,
    xgit = ,
    git2r = paste0(as_url(fields$RemoteUrl), "@", fields$RemoteSha),
    github = ,
    gitlab = paste0(
      "https://", host, "/", fields$RemoteUsername, "/", fields$RemoteRepo, "@", fields$RemoteSha
    ),
    local = {
      clone <- dirname(fields$RemoteUrl %||% sub("^local::", "", fields$RemotePkgRef))
      if (file.exists(file.path(clone, "pyproject.toml"))) clone
    }
  )
}

as_url <- function(place) {
  if (grepl("://", place, fixed = TRUE)) {
    return(place)
  }
  if (grepl("^[^/]+@[^/]+:", place)) {
    return(paste0("ssh://", sub(":", "/", place, fixed = TRUE)))
  }
  paste0("file://", utils::URLencode(sub("^/?", "/", normalizePath(place, "/", FALSE))))
}

# Never the bare name, which a package index might give to somebody else.
requirement <- function(source) {
  url <- as_url(source)
  is_local <- file.exists(source)
  if (!is_local && !grepl(":", source, fixed = TRUE)) {
    refuse("argument", "source names ", source, ", which is neither a file, a folder nor a URL.")
  }
  is_git <- !is_local && !grepl("^git[+]|[.](whl|zip|tar[.]gz)$", url)
  if (is_git) url <- sub("^file:///", "file://localhost/", url)  # an older pip needs a host
  paste0("nnhyptest[files] @ ", if (is_git) "git+", url)
}
