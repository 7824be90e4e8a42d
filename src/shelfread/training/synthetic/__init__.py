"""Paints labelled scenes from fonts, word lists and background photos."""
