"""Gridded weather, read as months."""
