using GTensor;

Tensor vector (double[] values) throws Error {
    return new Tensor.from_doubles (values, { values.length }, FLOAT32);
}

class Remote : Object, RRef {
    public string get_owner () {
        return "worker";
    }

    public GTensor.Future fetch (Cancellable? cancellable) {
        var future = new GTensor.Future ();
        new Thread<bool> (null, () => {
            try {
                return future.complete (new IValue.int (7));
            } catch (Error failure) {
                error ("%s", failure.message);
            }
        });
        return future;
    }
}

async string fetch_twice (RRef rref) throws Error {
    var first = yield rref.fetch_async (null);
    var second = yield rref.fetch ().wait_async (null);
    return new IValue.tuple ({ first, second }).to_string ();
}

int main (string[] args) {
    Test.init (ref args);

    add_test ("/values/plain-data", () => {
        double imaginary;
        assert_true (new IValue.complex (1, -2).get_complex (out imaginary) == 1 && imaginary == -2);
        assert_cmpstr ((string) new IValue.from_gvalue ("text").to_gvalue (), EQ, "text");
        assert_true (new IValue.from_variant (new Variant.int32 (4)).to_variant ().get_int64 () == 4);
        assert_fails (() => new IValue.int (1).get_double (), TensorError.TYPE, "got Int");
    });

    add_test ("/values/containers", () => {
        var tensor = vector ({ 1, 2 });
        var table = new IValue.dict (STRING, ANY);
        table.put (new IValue.string ("b"), new IValue.list (TENSOR, { new IValue.tensor (tensor) }));
        var key = table.get_keys ()[0];
        assert_true (table.lookup (key).get_item (0).get_tensor () == tensor);
        assert_false (table.deepcopy ().overlaps (table));
    });

    add_test ("/values/weak", () => {
        WeakIValue watcher;
        {
            var value = new IValue.tensor (vector ({ 1 }));
            watcher = new WeakIValue (value);
            assert_elements (watcher.lock ().get_tensor (), { 1 });
        }
        assert_true (watcher.lock ().is_none ());
    });

    add_test ("/values/aliases", () => {
        var tensor = vector ({ 1, 2 });
        var whole = new IValue.tensor (tensor);
        var view = new IValue.tensor (tensor.narrow (0, 1, 1));
        var members = new AliasSet ();
        var names = new AliasMap ();
        assert_true (members.add (whole) && !members.add (view));
        names.put (whole, new IValue.string ("weights"));
        assert_cmpstr (names.lookup (view).get_string (), EQ, "weights");
    });

    add_test ("/values/quantizer", () => {
        var quantizer = new Quantizer.per_channel ({ 0.5, 2 }, { 10, 0 }, 0, UINT8);
        var integers = quantizer.quantize (vector ({ 1, 600 }));
        assert_elements (integers, { 12, 255 });
        assert_elements (quantizer.dequantize (integers), { 1, 510 });
    });

    add_test ("/values/generator-drives-rand", () => {
        var generator = new IValue.generator (new Generator (5));
        var none = new IValue.none ();
        var drawn = call_operator ("rand", { new IValue.int (4), none, none, generator });
        var expected = Tensor.rand ({ 4 }, DEFAULT, STRIDED, new Generator (5));
        assert_elements (drawn.get_tensor (), expected.to_doubles ());
    });

    add_test ("/values/future", () => {
        var future = new GTensor.Future ();
        var n_calls = 0;
        future.add_callback (() => n_calls++);
        var later = future.then ((value) => new IValue.int (value.get_int () + 1));
        var failing = future.then ((value) => value.get_item (0));
        future.complete (new IValue.int (42));
        assert_true (GTensor.Future.collect_any ({ later }).wait ().get_int () == 43 && n_calls == 1);
        assert_fails (() => failing.wait (), TensorError.TYPE, "got Int");
    });

    add_test ("/values/rref", () => {
        var rref = new IValue.rref (new Remote ()).get_rref ();
        AsyncResult? result = null;
        fetch_twice.begin (rref, (source, given) => result = given);
        while (result == null)
            MainContext.default ().iteration (true);
        assert_cmpstr (fetch_twice.end (result), EQ, "(7, 7)");
        assert_cmpstr (rref.get_owner (), EQ, "worker");
    });

    return Test.run ();
}
