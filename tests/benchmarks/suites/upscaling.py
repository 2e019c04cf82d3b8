"""A 2× upscaler of four convolutions, 64 channels wide, on a photo of 12 megapixels.

It runs from Python, with a 60 Hz timer on the main loop. The memory is the whole process's peak,
with the photo and the result. The seam is the largest difference, in levels of 255 and with
rounding, between a band across the result and the network's output for that band in one piece. Each
cancel comes at another moment of a run.
"""

import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import HERE, duration, environment_for, print_header, print_row
from responsiveness import watch

SIZES = (3000, 4000, 3)
CANCEL_MILLISECONDS = [0, 7, 30, 110, 370, 900, 1700, 2900]
# It crosses the first seam between rows of tiles, and every seam between columns.
BAND, MARGIN = slice(350, 420), 8


def measure(path):
    from bridge import GTensor, from_numpy
    from tiny_tasks import upscaler_layers, write_filter

    write_filter(path, *upscaler_layers())
    photo = from_numpy(np.random.default_rng(0).integers(0, 256, SIZES, np.uint8))
    task = GTensor.ImageFilter.new_from_file(path)
    cancels = [watch(task.apply_async, photo, after) for after in CANCEL_MILLISECONDS]
    result, seconds, delay = watch(task.apply_async, photo)
    result = task.apply_finish(result)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024

    band = np.asarray(photo)[None, BAND].transpose(0, 3, 1, 2) / np.float32(255)
    whole = np.asarray(GTensor.Model.new_from_file(path).run({"x": band})["y"])[0]
    expected = (whole.transpose(1, 2, 0) * 255).clip(0, 255).round()
    seam = np.abs(np.asarray(result)[2 * BAND.start : 2 * BAND.stop] - expected)[MARGIN:-MARGIN]
    delay = max(delay, *(each[2] for each in cancels))
    return seconds, peak, float(seam.max()), max(each[1] for each in cancels), delay


def tabulate(options):
    print_header("Threads", "Time", "Memory", "Seam", "Slowest cancel", "Latest tick")
    for threads in options.threads:
        command = [sys.executable, "-m", "suites.upscaling"]
        output = subprocess.check_output(command, cwd=HERE, env=environment_for(threads))
        seconds, peak, seam, *waits = json.loads(output)
        print_row(
            threads, duration(seconds), f"{peak / 1e6:.0f} MB", int(seam), *map(duration, waits)
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(measure(Path(folder, "upscaler.onnx"))))
