"""Raster files and arrays, read as stacks of maps."""
