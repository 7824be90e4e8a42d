"""Pictures in: arrays out, upright, RGB."""
