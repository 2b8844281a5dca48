"""From a table or a stack to the histories that are forecast."""
