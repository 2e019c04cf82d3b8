using GTensor;

File source_file (string path) {
    return File.new_build_filename (Environment.get_variable ("GTENSOR_SOURCE"), path);
}

async void test_future () throws Error {
    var future = new Future ();
    Idle.add (() => {
        try {
            future.complete (new IValue.int (42));
        } catch (Error failure) {
            error ("%s", failure.message);
        }
        return Source.REMOVE;
    });
    var value = yield future.wait_async ();
    assert_true (value.get_int () == 42);
}

async void test_archive (File file) throws Error {
    var archive = new Archive ();
    archive["w"] = Tensor.from_floats ({ 1, 2 });
    double done = 0;
    yield archive.save_to_gfile_async (file, NPZ, null, (fraction) => done = fraction);
    var loaded = yield new Archive.from_gfile_async (file);
    assert_true (done == 1 && "w" in loaded && loaded.get_format () == NPZ);
    assert_elements (loaded["w"], { 1, 2 });

    archive.set_metadata_value ("layers", new Variant.uint32 (30));
    yield archive.save_to_gfile_async (file, GGUF);
    loaded = yield new Archive.from_gfile_async (file);
    assert_true (loaded.get_metadata_value ("layers").get_uint32 () == 30);

    try {
        yield new Archive.from_gfile_async (source_file ("LICENSE"));
        assert_not_reached ();
    } catch (TensorError.INVALID_FILE failure) {
        assert_true ("LICENSE" in failure.message);
    }
}

async void test_image (File file) throws Error {
    yield Tensor.from_uint8s ({ 1, 2, 3 }, { 1, 1, 3 }).save_image_to_gfile_async (file, PNG);
    assert_elements (yield new Tensor.from_image_gfile_async (file), { 1, 2, 3 });
}

async void test_model () throws Error {
    var model = yield new Model.from_gfile_async (source_file ("examples/data/fashion/model.onnx"));
    var inputs = new HashTable<string, Tensor> (str_hash, str_equal);
    inputs["images"] = Tensor.ones ({ 2, 1, 56, 56 });
    var outputs = yield model.run_async (inputs);
    assert_true (outputs.length == 2 && outputs[0].length == 2);
    assert_true (outputs[0].equal (model.run (inputs)[0]));
    assert_true (model.get_outputs ()[0].get_sizes ()[1] == 10);

    var named = yield model.run_by_name_async (inputs);
    assert_true (named.length == 2 && named["logits"].equal (outputs[0]));
    named = model.select_outputs ({ "logits" }).run_by_name (inputs);
    assert_true (named.length == 1 && named["logits"].equal (outputs[0]));

    // An array frees the element that is replaced, and owns the new one.
    var logits = outputs[0];
    outputs[0] = outputs[0].softmax ();
    var rows = outputs[0].unstack ();
    rows[0] = rows[0].sum ();
    rows.add (logits.sum ());
    assert_cmpfloat_with_epsilon (rows[0].to_double (), 1, 1e-6);
    assert_true (logits.ref_count == 1 && outputs[0].ref_count == 1 && rows[2].ref_count == 1);
    var kept = rows[2];
    rows = null;
    assert_true (kept.ref_count == 1);

    assert_fails (() => model.run (), TensorError.ARGUMENT, "images");

    var cancellable = new Cancellable ();
    cancellable.cancel ();
    try {
        yield model.run_async (inputs, cancellable);
        assert_not_reached ();
    } catch (IOError.CANCELLED failure) {
        assert_cmpuint (inputs["images"].get_use_count (), EQ, 1);
    }
}

/* Runs the main loop until the call that it starts has ended. */
class Waiter {
    AsyncResult? result;

    public void end (Object? source, AsyncResult given) {
        result = given;
    }

    public AsyncResult wait () {
        while (result == null)
            MainContext.default ().iteration (true);
        return (owned) result;
    }
}

int main (string[] args) {
    Test.init (ref args);
    var waiter = new Waiter ();

    add_test ("/async/future", () => {
        test_future.begin (waiter.end);
        test_future.end (waiter.wait ());
    });

    add_test ("/async/files", () => {
        FileIOStream stream;
        var file = File.new_tmp (null, out stream);
        test_archive.begin (file, waiter.end);
        test_archive.end (waiter.wait ());
        test_image.begin (file, waiter.end);
        test_image.end (waiter.wait ());
        file.delete ();
    });

    add_test ("/async/model", () => {
        test_model.begin (waiter.end);
        test_model.end (waiter.wait ());
    });

    return Test.run ();
}
