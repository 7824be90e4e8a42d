"""The repetition prior: text on a shelf repeats."""
