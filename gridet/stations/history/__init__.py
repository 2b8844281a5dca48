"""Checks of whole spans and stations, on monthly values: against their own past and their neighbours."""
