"""`gridet trend`."""
