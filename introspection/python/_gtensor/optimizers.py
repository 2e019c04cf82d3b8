"""Gives an Optimizer's constructors their defaults, and makes its learning rate an attribute."""

from typing import Any

from _gtensor.namespace import adapted

Optimizer = adapted("Optimizer")
make_sgd, make_adamw = Optimizer.new_sgd, Optimizer.new_adamw


def new_sgd(
    module: Any, learning_rate: float, momentum: float = 0.0, weight_decay: float = 0.0
) -> Any:
    """Makes an optimiser for stochastic gradient descent."""
    return make_sgd(module, learning_rate, momentum, weight_decay)


def new_adamw(
    module: Any,
    learning_rate: float = 1e-3,
    weight_decay: float = 0.01,
    beta1: float = 0.9,
    beta2: float = 0.999,
    epsilon: float = 1e-8,
) -> Any:
    """Makes an optimiser for Adam with decoupled weight decay."""
    return make_adamw(module, learning_rate, weight_decay, beta1, beta2, epsilon)


Optimizer.new_sgd, Optimizer.new_adamw = staticmethod(new_sgd), staticmethod(new_adamw)
Optimizer.learning_rate = property(Optimizer.get_learning_rate, Optimizer.set_learning_rate)
