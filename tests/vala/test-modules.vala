using GTensor;

class Residual : Linear {
    public Residual () throws Error {
        Object ();
        setup (1, 1);
        set_parameter ("weight", Tensor.ones ({ 1, 1 }));
        set_parameter ("bias", Tensor.zeros ({ 1 }));
    }

    public override Tensor forward (Tensor x) throws Error {
        return base.forward (x).add (x);
    }
}

void test_subclass () throws Error {
    var network = new Sequential ({ new Residual (), new Apply ("leaky_relu", { new IValue.double (0.5) }), new Dropout () });
    network.eval ();
    assert_elements (network.forward (new Tensor.from_doubles ({ 1, -3 }, { 2, 1 })), { 2, -3 });
    assert_cmpstr (string.joinv (" ", network.get_parameter_names ()), EQ, "0.weight 0.bias");
    assert_fails (() => network.forward (Tensor.ones ({ 2 })), TensorError.SHAPE, "does not match");
}

class Halves : GTensor.Module {
    public override Tensor[] forward_many (Tensor[] inputs) throws Error {
        return { inputs[0].narrow (0, 0, 1), inputs[0].narrow (0, 1, 1) };
    }
}

class Difference : GTensor.Module {
    public override Tensor[] forward_many (Tensor[] inputs) throws Error {
        return { inputs[0].sub (inputs[1]) };
    }
}

class Negated : Sequential {
    public override Tensor forward (Tensor x) throws Error {
        return base.forward (x).neg ();
    }
}

void test_several_tensors () throws Error {
    var x = new Tensor.from_doubles ({ 5, 3 }, { 2 });
    var inner = new Negated ();
    inner.append (new Halves ());
    inner.append (new Difference ());
    assert_elements (new Sequential ({ inner }).forward (x), { -2 });
    assert_elements (new Halves ().forward_many ({ x })[1], { 3 });
    assert_fails (() => new Halves ().forward (x), TensorError.ARGUMENT, "Halves gives 2 tensors");
}

void test_defaults () throws Error {
    var network = new Sequential ({ new Conv (1, 2, { 3, 3 }), new BatchNorm (2), new GroupNorm (1, 2), new LayerNorm ({ 2 }) });
    assert_cmpint ((int) network.forward (Tensor.randn ({ 1, 1, 4, 4 })).get_numel (), EQ, 8);
    assert_cmpfloat (new Optimizer.adamw (network).get_learning_rate (), EQ, 0.001);
}

void test_step () throws Error {
    var layer = new Residual ();
    var optimizer = new Optimizer.sgd (layer, 0.25);
    layer.forward (Tensor.ones ({ 1 })).mse_loss (Tensor.zeros ({ 1 })).backward ();
    optimizer.step ();

    var archive = new Archive ();
    layer.save_state (archive);
    assert_elements (archive["weight"], { 0 });
    assert_elements (archive["bias"], { -1 });
}

void test_properties () throws Error {
    var layer = new Residual ();
    var network = new Sequential ({ layer });
    var bound = new Dropout ();
    layer.bind_property ("training", bound, "training");
    network.eval ();
    assert_false (bound.training);
    network.training = true;
    assert_true (bound.get_training ());

    var optimizer = new Optimizer.sgd (network, 0.5);
    var archive = new Archive ();
    var rates = "";
    optimizer.save_state (archive);
    optimizer.notify["learning-rate"].connect ((sender, _) => rates += "%g ".printf (((Optimizer) sender).learning_rate));
    optimizer.learning_rate = 2;
    optimizer.set_learning_rate (2);
    optimizer.load_state (archive);
    assert_cmpstr (rates, EQ, "2 0.5 ");
}

int main (string[] args) {
    Test.init (ref args);
    add_test ("/modules/subclass", test_subclass);
    add_test ("/modules/several-tensors", test_several_tensors);
    add_test ("/modules/defaults", test_defaults);
    add_test ("/modules/step", test_step);
    add_test ("/modules/properties", test_properties);
    return Test.run ();
}
