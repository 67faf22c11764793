# block(), and columns that are matrices. Python takes a matrix as a column of vectors.

is_matrix_term <- function(node, scope) {
  values <- if (is.symbol(node)) scope$value(node)
  is.matrix(values) && ncol(values) > 1 && is.numeric(values)
}

block_term <- function(node, outline) {
  arguments <- if (is.symbol(node)) list(node) else as.list(node)[-1]
  for (pattern in Filter(is.character, arguments)) {
    matches <- grep(utils::glob2rx(pattern), outline$scope$columns, value = TRUE)
    outline$more <- union(outline$more, matches)
  }
  are_names <- !vapply(arguments, is.character, NA)
  arguments[are_names] <- lapply(arguments[are_names], leaf, outline = outline, side = "group")
  as.call(c(quote(block), arguments))
}

# Those that a block may take, which a dot therefore does not.
block_variables <- function(variables, columns) {
  blocks <- Filter(function(each) function_of(each) == "block", variables)
  arguments <- unlist(lapply(blocks, as.list))
  patterns <- vapply(Filter(is.character, arguments), utils::glob2rx, "")
  c(unlist(lapply(arguments, all.vars)), unlist(lapply(patterns, grep, columns, value = TRUE)))
}
