"""Caches tensors without keeping them alive, and works in place only where that is safe."""

from collections.abc import Callable

import gi

gi.require_version("GTensor", "1.0")
from gi.repository.GTensor import IValue, Tensor, WeakIValue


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
    if IValue.new_tensor(tensor).overlaps(in_use):
        result, place = tensor * 2, "into a copy"
    else:
        result, place = tensor.mul_out(2, tensor), "in place"
    print(f"doubled {place}: {result.tolist()}")
    return result


def main() -> None:
    cache = WeakCache(lambda _name: Tensor([1.0, 2.0, 3.0, 4.0]))

    # Only the list holds the weights. A weakref of Python's own would already be dead.
    model = IValue.from_native([cache.get("weights")])

    # A view of the weights overlaps the model. The copy that comes back does not.
    result = double(cache.get("weights")[:2], in_use=model)
    double(result, in_use=model)
    print(f"weights: {model[0].tolist()}")

    model.remove_all()
    cache.get("weights")


if __name__ == "__main__":
    main()
