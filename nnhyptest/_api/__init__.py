"""The public functions and classes, which check their arguments and call the layers below."""
