"""Finds where words may be."""
