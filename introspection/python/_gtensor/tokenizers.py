"""Gives a tokenizer attributes. It is apart from the tasks, whose import takes longer."""

from _gtensor.namespace import adapted
from _gtensor.properties import add_attributes

add_attributes(adapted("Tokenizer"))
