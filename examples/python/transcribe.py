"""Writes down what is said in an audio or video file: transcribe.py MODEL FILE

MODEL is the folder of a Whisper model.
"""

import sys

import gi

gi.require_version("GTensor", "1.0")
from gi.repository import GLib, GTensor


def show(_transcriber: object, segment: GTensor.Segment, _transcript: object) -> None:
    print(f"{segment.start:.0f} s: {segment.text}", flush=True)


if len(sys.argv) != 3:
    sys.exit("Usage: transcribe.py MODEL FILE")
try:
    transcriber = GTensor.Transcriber.new_from_file(sys.argv[1])
    transcriber.connect("segment-added", show)
    transcriber.transcribe(sys.argv[2])
except GLib.Error as error:
    sys.exit(error.message)
