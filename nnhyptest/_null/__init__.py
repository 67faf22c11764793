"""The response under a null hypothesis: its mean, fitted in stages, and the noise around it."""
