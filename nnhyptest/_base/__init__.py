"""Errors, limits, seeds, threads and wording, which every layer uses."""
