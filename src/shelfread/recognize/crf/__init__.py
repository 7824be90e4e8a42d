"""Mishra, Alahari and Jawahar, "Top-Down and Bottom-up Cues for Scene Text Recognition" (CVPR 2012)."""
