"""Video: frames are more copies of each word."""
