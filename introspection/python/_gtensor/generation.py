"""Gives a text generator, a chat and their messages attributes, and a chat its constructor."""

from typing import Any

# Its overrides make a list model a sequence.
from gi.repository import Gio, GObject  # noqa: F401

from _gtensor.errors import refusal
from _gtensor.namespace import adapted, extends
from _gtensor.properties import add_attributes

for name in ("GenerationTask", "TextGenerator", "Chat", "Message"):
    add_attributes(adapted(name))


@extends(adapted("Chat"))
class ChatIdiom:
    def __init__(self: Any, generator: Any = None, **options: object) -> None:
        if not isinstance(generator, adapted("TextGenerator") | None):
            raise refusal("TYPE", f"generator must be a TextGenerator, not {generator!r}")
        GObject.Object.__init__(self, generator=generator)
        for name, value in options.items():
            if not isinstance(getattr(type(self), name, None), property):
                raise refusal("TYPE", f"a chat has no option {name!r}")
            setattr(self, name, value)


@extends(adapted("Message"))
class MessageIdiom:
    def __repr__(self: Any) -> str:
        return f"<Message {self.role}: {self.text!r}>"
