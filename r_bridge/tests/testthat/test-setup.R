first_message <- function() {
  tryCatch(nnhyptest::nn_fit(dist ~ speed, cars), nnhyptest_backend_error = conditionMessage)
}

test_that("without Python, the message says what to run", {
  said <- in_new_r(first_message, env = c(RETICULATE_PYTHON = tempfile()))
  expect_match(said, "Python could not be started. Run nnhyptest::nn_setup(", fixed = TRUE)
})

test_that("with another version, the message names both, and the Python to update", {
  folder <- withr::local_tempdir()
  writeLines("__version__ = '0.0.1'", file.path(folder, "nnhyptest.py"))
  said <- in_new_r(first_message, env = c(PYTHONPATH = folder))
  expect_match(said, paste0("nnhyptest ", own_version(), " needs .* 0.0.1.*nn_setup[(]python = "))
})

test_that("an unrelated environment in the working folder is passed over, and never advised", {
  folder <- withr::local_tempdir()
  venv <- file.path(folder, ".venv")
  expect_equal(system2(python_here(), c("-m", "venv", "--without-pip", shQuote(venv))), 0)
  withr::local_envvar(R_USER_CONFIG_DIR = withr::local_tempdir())
  dir.create(dirname(record_path()), recursive = TRUE)
  writeLines(python_here(), record_path())
  in_folder <- function(folder, first) {
    setwd(folder)
    eval(first)
    found <- tryCatch(nnhyptest::nn_fit(dist ~ speed, cars)$nobs, error = conditionMessage)
    list(found, reticulate::py_config()$python)
  }
  unchosen <- c(RETICULATE_PYTHON = NA, VIRTUAL_ENV = NA)
  expect_equal(in_new_r(in_folder, folder, NULL, env = unchosen), list(50, python_here()))

  started <- in_new_r(in_folder, folder, quote(reticulate::py_config()), env = unchosen)
  expect_match(started[[1]], paste0("use_python(", deparse(python_here()), ")"), fixed = TRUE)
  expect_no_match(started[[1]], "nn_setup")
  choosing <- quote(reticulate::use_virtualenv("./.venv"))
  chosen <- in_new_r(in_folder, folder, choosing, env = unchosen)
  expect_match(chosen[[1]], "nn_setup[(]python = .*[.]venv")
})

test_that("the Python package comes from where the R package did, and never by its bare name", {
  wanted <- function(...) requirement(recorded_source(list(..., RemoteSha = "abc")))
  expect_equal(
    wanted(RemoteType = "xgit", RemoteUrl = "git@example.org:a/b.git"),
    "nnhyptest[files] @ git+ssh://git@example.org/a/b.git@abc"
  )
  expect_equal(
    wanted(RemoteType = "github", RemoteHost = "api.example.org", RemoteUsername = "a",
           RemoteRepo = "b"),
    "nnhyptest[files] @ git+https://example.org/a/b@abc"
  )
  expect_null(recorded_source(list()))
  expect_equal(requirement("file:///a@b"), "nnhyptest[files] @ git+file://localhost/a@b")
  expect_match(requirement(tempdir()), "^nnhyptest\\[files\\] @ file:///")
  expect_refused(requirement("nnhyptest"), "neither a file, a folder nor a URL")
})

test_that("nn_setup() records a Python that has the package, for later sessions", {
  withr::local_envvar(R_USER_CONFIG_DIR = withr::local_tempdir())
  bridge()
  link <- file.path(dirname(python_here()), ".", basename(python_here()))
  expect_message(nn_setup(link), "nnhyptest will use")
  expect_equal(normalizePath(readLines(record_path())), normalizePath(python_here()))
  writeLines(link, record_path())
  expect_equal(found_python(), link)
  expect_refused(nn_setup(tempfile()), "python must be the path")
})
