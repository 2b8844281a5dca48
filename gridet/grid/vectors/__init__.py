"""Shapefiles, GeoPackages and GeoJSON, read as polygons and points."""
