"""Input rasters, brought to a run's cells and stations."""
