"""Xiong and Grauman, "Text Detection in Stores Using a Repetition Prior" (WACV 2016)."""
