"""The summary and the plots. They format what they are given, and compute nothing."""
