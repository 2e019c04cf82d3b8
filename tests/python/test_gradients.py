import copy
import pickle
import threading

import numpy as np
import pytest
from bridge import GTensor, Tensor
from programs import SOURCE

import gtensor


def leaf(*values):
    tensor = Tensor([float(value) for value in values])
    tensor.requires_grad = True
    return tensor


def test_attributes_and_signs():
    x = leaf(1, 2, 3)
    assert x.grad is None
    assert repr(x).endswith("requires_grad=true)")
    y = 2 * x
    y += x * x
    y.sum().backward()
    assert x.grad.tolist() == [4, 6, 8]
    x.grad *= 0.5
    assert x.grad.tolist() == [2, 3, 4]
    x.grad = None
    assert (x * x).compute_gradients([x], Tensor([1.0, 0.0, 2.0]))[0].tolist() == [2, 0, 12]
    assert x.grad is None


def test_no_grad_ends_with_its_block_and_stays_on_its_thread():
    x, elsewhere = leaf(1), []
    with pytest.raises(KeyError), gtensor.no_grad():
        x += 1
        assert not (x * x).requires_grad
        thread = threading.Thread(target=lambda: elsewhere.append(x * x))
        thread.start()
        thread.join()
        raise KeyError
    assert elsewhere[0].requires_grad
    assert (x * x).requires_grad
    assert not GTensor.no_grad()(lambda: x * x)().requires_grad


class ScaledCube(GTensor.CustomFunction):
    def do_forward(self, inputs):
        return Tensor(np.asarray(inputs[0]) ** 3) * inputs[1]

    def do_backward(self, grad, position, inputs, output):
        return grad * output / inputs[position] * (3 if position == 0 else 1)


def test_a_custom_function():
    x, scale = leaf(1, 2), leaf(4)
    ScaledCube().apply([x, scale]).sum().backward()
    assert (x.grad.tolist(), scale.grad.tolist()) == ([12, 48], [9])


def test_higher_derivatives():
    x = leaf(1, 2)
    derivative, found = x**3, []
    for _ in range(5):
        [derivative] = derivative.sum().compute_gradients([x], create_graph=True)
        found.append(derivative.tolist())
    assert found == [[3, 12], [6, 12], [6, 6], [0, 0], [0, 0]]
    assert not (x**3).sum().compute_gradients([x])[0].requires_grad


def test_a_recorded_gradient_has_derivatives_by_its_seed():
    x, seed = leaf(1, 2), leaf(5, 5)
    square = x * x
    with gtensor.no_grad():
        [gradient] = square.compute_gradients([x], seed, create_graph=True)
        assert not (x * x).requires_grad
    gradient *= 2
    gradient.sum().backward()
    assert (x.grad.tolist(), seed.grad.tolist()) == ([20, 20], [4, 8])


def test_a_write_between_the_two_passes_is_noticed(fails):
    x, factor = leaf(1, 2), Tensor([3.0, 4.0])
    [gradient] = (x * factor).square().sum().compute_gradients([x], create_graph=True)
    factor += 1
    with fails("STATE", "changed in place"):
        gradient.sum().backward()


def test_a_custom_function_must_say_that_its_backward_can_be_recorded(fails):
    def differentiate_twice(function):
        x, scale = leaf(1, 2), leaf(4)
        [gradient] = function.apply([x, scale]).sum().compute_gradients([x], create_graph=True)
        assert gradient.tolist() == [12, 48]
        gradient.sum().backward()
        return x.grad.tolist(), scale.grad.tolist()

    function = ScaledCube()
    with fails("NOT_SUPPORTED", "ScaledCube: higher derivatives"):
        differentiate_twice(function)
    function.records_backward = True
    assert differentiate_twice(function) == ([24, 48], [15])


def test_a_custom_function_that_fails_changes_no_gradient(fails):
    class Wrong(ScaledCube):
        def do_backward(self, grad, position, inputs, output):
            return grad[:1] if position == 0 else grad

    class Failing(ScaledCube):
        def do_backward(self, grad, position, inputs, output):
            return grad.reshape(5)

    x = leaf(1, 2)
    for function, text in ((Wrong(), "input 0 has sizes [1], not [2]"), (Failing(), "[5]")):
        with fails("SHAPE", text):
            (function.apply([x, x]) + x).sum().backward()
    assert x.grad is None


def test_writes_through_numpy_do_not_reach_saved_tensors():
    borrowed, exported = np.array([2, 3], np.float32), Tensor([5.0, 7.0])
    x = leaf(1, 1)
    total = (x * gtensor.asarray(borrowed) * exported).sum()
    borrowed[:] = 0
    np.asarray(exported)[:] = 0
    total.backward()
    assert x.grad.tolist() == [10, 21]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_is_a_new_leaf(duplicate):
    x = leaf(1, 2)
    twin = duplicate(x * x)
    (twin * twin).sum().backward()
    assert (twin.grad.tolist(), x.grad) == ([2, 8], None)


def test_files_and_models_take_a_tensor_as_detached(tmp_path):
    images = gtensor.zeros((1, 1, 56, 56))
    images.requires_grad = True
    total = (images * images).sum()
    model = GTensor.Model.new_from_file(str(SOURCE / "examples/data/fashion/model.onnx"))
    for given in [images, *([images.to_dnnl()] if GTensor.has_dnnl() else [])]:
        assert not model.run({"images": given})["logits"].requires_grad
    gtensor.save(tmp_path / "images.npy", images)
    assert not gtensor.load(tmp_path / "images.npy").requires_grad
    total.backward()
    assert images.grad.shape == images.shape
