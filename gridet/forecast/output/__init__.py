"""The result of a forecast, and its files, figures and summary."""
