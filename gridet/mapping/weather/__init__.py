"""Weather sources: each gives the weather at any places."""
