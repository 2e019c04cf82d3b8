using GTensor;

class Cube : CustomFunction {
    public override Tensor forward (GenericArray<Tensor> inputs) throws Error {
        return inputs[0].mul (inputs[0]).mul (inputs[0]);
    }

    public override Tensor backward (Tensor grad, uint position, GenericArray<Tensor> inputs,
                                     Tensor output) throws Error {
        return grad.mul (output).div (inputs[position]).mul (new Tensor.scalar (3));
    }
}

Tensor leaf () throws Error {
    var tensor = new Tensor.from_doubles ({ 1, 2 }, { 2 }, FLOAT32);
    tensor.set_requires_grad (true);
    return tensor;
}

int main (string[] args) {
    Test.init (ref args);

    add_test ("/gradients/descent", () => {
        var x = leaf ();
        x.mul (x).sum ().backward ();
        assert_elements (x.get_grad (), { 2, 4 });
        assert_fails (() => x.sub_out (x.get_grad (), x), TensorError.STATE, "no-grad");
        Tensor.no_grad (() => x.sub_out (x.get_grad (), x));
        assert_elements (x, { -1, -2 });
        assert_true (get_grad_enabled ());
    });

    add_test ("/gradients/scope-ends-on-error", () => {
        assert_fails (() => Tensor.no_grad (() => leaf ().reshape ({ 5 })), TensorError.SHAPE, "[5]");
        assert_true (get_grad_enabled ());
    });

    add_test ("/gradients/custom-function", () => {
        var x = leaf ();
        new Cube ().apply ({ x }).sum ().backward ();
        assert_elements (x.get_grad (), { 3, 12 });
    });

    add_test ("/gradients/second", () => {
        var x = leaf ();
        var slopes = new Cube () { records_backward = true }.apply ({ x }).sum ().record_gradients ({ x });
        slopes[0].sum ().backward ();
        assert_elements (x.get_grad (), { 6, 12 });
    });

    return Test.run ();
}
