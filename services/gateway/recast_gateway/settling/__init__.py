"""Storing a run's outcome, and what follows from it."""
