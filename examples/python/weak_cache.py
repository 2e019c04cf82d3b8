"""Caches tensors without keeping them alive, and works in place only where that is safe."""

from collections.abc import Callable

import gi

gi.require_version("GTensor", "1.0")
from gi.repository.GTensor import DType, IValue, Tag, Tensor, WeakIValue


class WeakCache:
    """Finds a tensor for as long as anyone holds it, in Python or in C."""

    def __init__(self, load: Callable[[str], Tensor]) -> None:
        self.load = load
        self.entries: dict[str, WeakIValue] = {}

    def get(self, name: str) -> Tensor:
        if name in self.entries and not (value := self.entries[name].lock()).is_none():
            print(f"{name}: cached")
            return value.get_tensor()
        tensor = self.load(name)
        self.entries[name] = WeakIValue.new(IValue.new_tensor(tensor))
        print(f"{name}: loaded")
        return tensor


def double(tensor: Tensor, in_use: IValue) -> Tensor:
    """Reuses the tensor's memory, unless that could change something in use."""
    two = Tensor.new_scalar(2)
    if IValue.new_tensor(tensor).overlaps(in_use):
        result, place = tensor.mul(two), "into a copy"
    else:
        result, place = tensor.mul_out(two, tensor), "in place"
    print(f"doubled {place}: {result.to_doubles()}")
    return result


def main() -> None:
    cache = WeakCache(lambda _name: Tensor.new_from_doubles([1, 2, 3, 4], [4], DType.FLOAT32))

    # Only the list holds the weights. A weakref of Python's own would already be dead.
    model = IValue.new_list(Tag.TENSOR, [IValue.new_tensor(cache.get("weights"))])

    # A view of the weights overlaps the model. The copy that comes back does not.
    result = double(cache.get("weights").narrow(0, 0, 2), in_use=model)
    double(result, in_use=model)
    print(f"weights: {model.get_item(0).get_tensor().to_doubles()}")

    model.remove_all()
    cache.get("weights")


if __name__ == "__main__":
    main()
