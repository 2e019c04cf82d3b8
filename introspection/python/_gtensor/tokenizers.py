"""Gives a tokenizer's options their defaults."""

import functools
from collections.abc import Callable
from typing import Any

from _gtensor.arguments import argument_names
from _gtensor.namespace import adapted

Tokenizer = adapted("Tokenizer")
DecodeStream = adapted("DecodeStream")
DEFAULTS = {"pair": None, "pairs": None, "max_length": 0, "flags": adapted("TokenizerFlags").NONE}


def with_defaults(method: Any) -> Callable[..., Any]:
    names = argument_names(method.__wrapped__)

    @functools.wraps(method)
    def call(*args: Any, **kwargs: Any) -> Any:
        missing = {name: DEFAULTS[name] for name in names[len(args) :] if name in DEFAULTS}
        return method(*args, **missing | kwargs)

    return call


for name in ("encode_full", "decode_full", "encode_batch", "encode_batch_async"):
    setattr(Tokenizer, name, with_defaults(getattr(Tokenizer, name)))
DecodeStream.new = classmethod(with_defaults(DecodeStream.new.__func__))
