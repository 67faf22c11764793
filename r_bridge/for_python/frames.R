# A data.frame in plain vectors. What each class of column means is decided in Python.

describe_frame <- function(frame) {
  if (!is.data.frame(frame)) stop("the object is a ", class(frame)[1], ", not a data.frame")
  list(
    names = enc2utf8(as.character(names(frame))),
    columns = unname(lapply(unclass(frame), describe_vector)),
    rows = describe_vector(attr(frame, "row.names"))
  )
}

# The values go as doubles, which for text index `texts`.
describe_vector <- function(vector, wanted = column_attributes) {
  if (inherits(vector, "POSIXlt")) vector <- as.POSIXct(vector)
  found <- attributes(vector)[intersect(wanted, names(attributes(vector)))]
  described <- list(type = typeof(vector))
  if (length(found)) described$attributes <- lapply(found, describe_vector, "names")
  if (!described$type %in% c("logical", "integer", "double", "character")) return(described)
  attributes(vector) <- NULL
  if (is.character(vector)) {
    texts <- unique(vector[!is.na(vector)])
    described$texts <- enc2utf8(texts)
    vector <- match(vector, texts, nomatch = 0L)
  }
  c(described, list(values = as.double(vector)))
}

column_attributes <- c("class", "dim", "levels", "units", "labels", "na_values", "na_range")
