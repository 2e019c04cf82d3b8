"""Gives the layers PyTorch's constructors, which a subclass calls through super()."""

from collections.abc import Iterator, Sequence
from typing import Any

from gi.repository.GTensor import Module

from _gtensor.errors import refusal
from _gtensor.namespace import adapted, extends, sibling

Ints = int | Sequence[int]


def as_list(ints: Ints) -> Sequence[int]:
    return ints if isinstance(ints, Sequence) else [ints]


def set_up(layer: Any, *args: object) -> None:
    Module.__init__(layer)
    layer.setup(*args)


@extends(adapted("Linear"))
class LinearIdiom:
    def __init__(self, in_features: int, out_features: int, bias: bool = True) -> None:
        set_up(self, in_features, out_features, bias)


@extends(adapted("Conv"))
class ConvIdiom:
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sequence[int],
        stride: Ints = 1,
        padding: Ints = 0,
        dilation: Ints = 1,
        groups: int = 1,
        bias: bool = True,
    ) -> None:
        if not isinstance(kernel_size, Sequence):
            raise refusal("TYPE", "kernel_size needs a size for each dimension, as in (3, 3)")
        window = map(as_list, (kernel_size, stride, padding, dilation))
        set_up(self, in_channels, out_channels, *window, groups, bias)


@extends(adapted("BatchNorm"))
class BatchNormIdiom:
    def __init__(self, num_features: int, epsilon: float = 1e-5, momentum: float = 0.1) -> None:
        set_up(self, num_features, epsilon, momentum)


@extends(adapted("LayerNorm"))
class LayerNormIdiom:
    def __init__(self, sizes: Ints, epsilon: float = 1e-5) -> None:
        set_up(self, as_list(sizes), epsilon)


@extends(adapted("GroupNorm"))
class GroupNormIdiom:
    def __init__(self, num_groups: int, num_channels: int, epsilon: float = 1e-5) -> None:
        set_up(self, num_groups, num_channels, epsilon)


@extends(adapted("Embedding"))
class EmbeddingIdiom:
    def __init__(self, num_embeddings: int, embedding_dim: int) -> None:
        set_up(self, num_embeddings, embedding_dim)


@extends(adapted("Dropout"))
class DropoutIdiom:
    def __init__(self, probability: float = 0.5) -> None:
        set_up(self, probability)


@extends(adapted("Apply"))
class ApplyIdiom:
    def __init__(self, name: str, *args: object) -> None:
        set_up(self, name, [sibling("values").as_value(each) for each in args])


Sequential = adapted("Sequential")
make_sequential, append_natively = Sequential.new, Sequential.append


@extends(Sequential)
class SequentialIdiom:
    def __init__(self: Any, *children: Any, **named_children: Any) -> None:
        Module.__init__(self)
        for child in children:
            self.append(child)
        for name, child in named_children.items():
            self.set_child(name, child)

    def append(self: Any, child: Any) -> bool:
        """Adds a child, named by its position or else by the next number that is free."""
        append_natively(self, child)
        sibling("modules").hold_child(self, self.get_child_names()[-1])
        return True

    def __len__(self: Any) -> int:
        return len(self.get_child_names())

    def __iter__(self: Any) -> Iterator[Any]:
        return map(self.get_child, self.get_child_names())

    def __getitem__(self: Any, index: int | slice) -> Any:
        """A child, or for a slice a Sequential that shares some, under the same names."""
        names = self.get_child_names()[index]
        if isinstance(index, slice):
            return Sequential(**{name: self.get_child(name) for name in names})
        return self.get_child(names)


def new_sequential(children: Sequence[Any] | None = None) -> Any:
    """Makes a chain of modules."""
    chain = make_sequential(children)
    for name in chain.get_child_names():
        sibling("modules").hold_child(chain, name)
    return chain


Sequential.new = staticmethod(new_sequential)
