"""Fitting, model comparison, Monte Carlo tests and intervals. Nothing here knows linguistics."""
