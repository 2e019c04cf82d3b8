"""Makes a custom function's properties attributes."""

from _gtensor.namespace import adapted
from _gtensor.properties import add_attributes

add_attributes(adapted("CustomFunction"))
