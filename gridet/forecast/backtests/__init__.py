"""Rolling origins, and their scores."""
