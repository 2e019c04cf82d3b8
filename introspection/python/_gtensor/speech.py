"""Gives the classes of speech attributes, and lets a sound be a path, a file or samples."""

import functools
import os
from collections.abc import Callable
from typing import Any

# Its overrides make a list model a sequence.
from gi.repository import Gio

from _gtensor.construction import asarray
from _gtensor.namespace import adapted, extends
from _gtensor.properties import add_attributes


def taking_sounds(of_tensor: Callable[..., Any], of_file: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(of_tensor)
    def call(self: Any, sound: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(sound, str | os.PathLike | Gio.File):
            return of_file(self, sound, *args, **kwargs)
        return of_tensor(self, asarray(sound), *args, **kwargs)

    return call


for name in ("AudioReader", "Segment", "Synthesizer", "Transcriber", "Transcript"):
    add_attributes(adapted(name))

Transcriber = adapted("Transcriber")
Transcriber.transcribe = taking_sounds(Transcriber.transcribe, Transcriber.transcribe_gfile)
Transcriber.transcribe_async = taking_sounds(
    Transcriber.transcribe_async, Transcriber.transcribe_gfile_async
)


@extends(adapted("AudioReader"))
class AudioReaderIdiom:
    def __enter__(self: Any) -> Any:
        return self

    def __exit__(self: Any, *exception: object) -> None:
        self.close()


@extends(adapted("Segment"))
class SegmentIdiom:
    def __repr__(self: Any) -> str:
        return f"<Segment {self.start:.2f} to {self.end:.2f} s: {self.text!r}>"


@extends(adapted("Transcript"))
class TranscriptIdiom:
    def __str__(self: Any) -> str:
        return str(self.text)

    def __repr__(self: Any) -> str:
        return f"<Transcript {self.text!r}>"
