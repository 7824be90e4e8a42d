"""Readings out: text and drawings."""
