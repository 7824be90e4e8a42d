"""Runs in RapidOCR's own environment. For each path on stdin, prints the seconds from file to words, and the words."""

import json
import sys
import time

from rapidocr import RapidOCR

engine = RapidOCR(params={"Global.log_level": "error"})
for line in sys.stdin:
    start = time.perf_counter()
    result = engine(line.rstrip("\n"), return_word_box=True)
    seconds = time.perf_counter() - start
    found = [word for words in result.word_results or () for word in words or () if word and word[2] is not None]
    words = [
        {"text": text, "confidence": float(score), "quad": [list(map(float, point)) for point in quad]}
        for text, score, quad in found
    ]
    print(json.dumps({"seconds": seconds, "words": words}), flush=True)
