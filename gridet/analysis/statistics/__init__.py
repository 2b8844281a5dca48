"""Scores, lines and tests that several commands share."""
