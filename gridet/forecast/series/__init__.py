"""A series as models see it: its history, seasons and anomalies."""
