"""`gridet compare`."""
