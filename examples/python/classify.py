"""Prints the likeliest classes of images: classify.py MODEL IMAGE...

MODEL is an image classifier's folder, or its ONNX file.
"""

import sys
import time
from pathlib import Path

import gi

gi.require_version("GTensor", "1.0")
from gi.repository import GLib, GTensor

if len(sys.argv) < 3:
    sys.exit("Usage: classify.py MODEL IMAGE...")
try:
    classifier = GTensor.ImageClassifier.new_from_file(sys.argv[1])
    for path in sys.argv[2:]:
        start = time.perf_counter()
        best = classifier.classify(path)
        print(f"{Path(path).name} ({(time.perf_counter() - start) * 1000:.1f} ms)")
        for prediction in best:
            print(f"  {prediction.score:6.1%}  {prediction.label}")
except GLib.Error as error:
    sys.exit(error.message)
