"""`gridet extract`."""
