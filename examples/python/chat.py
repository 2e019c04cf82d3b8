"""Replies to each line that you type: chat.py MODEL

MODEL is a language model's folder, or its GGUF file.
"""

import sys

import gi

gi.require_version("GTensor", "1.0")
from gi.repository import GLib, GTensor

if len(sys.argv) != 2:
    sys.exit("Usage: chat.py MODEL")
try:
    chat = GTensor.Chat(GTensor.TextGenerator.new_from_file(sys.argv[1]))
    chat.connect("text-added", lambda _chat, text, _reply: print(text, end="", flush=True))
    for line in sys.stdin:
        chat.send(line.strip())
        print()
except GLib.Error as error:
    sys.exit(error.message)
