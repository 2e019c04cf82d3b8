"""Makes the GTensor namespace native to Python. The _gtensor package has the code."""

from _gtensor.gradients import no_grad
from _gtensor.namespace import look_up as __getattr__
from _gtensor.tensor import Tensor

__all__ = ["Tensor", "__getattr__", "no_grad"]
