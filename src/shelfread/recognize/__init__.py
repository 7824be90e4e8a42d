"""Reads boxes into posteriors, and scores texts against them."""
