"""Training, export and calibration. Needs the `train` extra."""
