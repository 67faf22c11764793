"""All that is worked out beside the p-values: slopes, predictions, the comparison, warnings."""
