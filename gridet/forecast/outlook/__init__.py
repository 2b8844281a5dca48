"""Outlooks: a run's own model, stepped from its present state through each past year's weather."""
