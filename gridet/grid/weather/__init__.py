"""Gridded weather, read as months and, if asked, as days."""
