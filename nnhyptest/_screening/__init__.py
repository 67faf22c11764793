"""Screens: many candidates, each tested given the same covariates."""
