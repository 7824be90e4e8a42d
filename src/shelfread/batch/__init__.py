"""Many sources: finding them, reading them in order, and surviving a kill."""
