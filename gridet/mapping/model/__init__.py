"""The model on the grid: a baseline, fitted once, and the months that step from it."""
