using GTensor;

string model (string name) {
    return Path.build_filename (Environment.get_variable ("GTENSOR_SOURCE"), "tests/tasks/models", name);
}

async Tensor enlarge (File photo) throws Error {
    var filter = yield new ImageFilter.from_gfile_async (File.new_for_path (model ("doubler.onnx")));
    return yield filter.apply_gfile_async (photo);
}

int main (string[] args) {
    Test.init (ref args);

    add_test ("/tasks/texts", () => {
        var embedder = new TextEmbedder.from_file (model ("bert")) { max_length = 4, precision = INT8 };
        assert_true (embedder.precision == Precision.INT8);
        string[] cut = {};
        embedder.truncated.connect ((index, text) => cut += @"$index $text");
        var rows = embedder.embed ({ "good dog", "good dog ran" });
        assert_cmpfloat_with_epsilon (rows.select (0, 0).mul (rows.select (0, 1)).sum ().to_doubles ()[0], 1, 1e-6);
        assert_cmpstrv (cut, { "1 good dog ran" });

        var classifier = new TextClassifier.from_file (model ("bert"));
        assert_cmpstrv (classifier.labels, { "negative", "positive" });
        var classes = classifier.classify ("cat");
        assert_cmpfloat_with_epsilon (classes[0].score + classes[1].score, 1, 1e-9);
    });

    add_test ("/tasks/boxes", () => {
        var detector = new ObjectDetector.from_file (model ("detector.onnx"));
        var cat = detector.detect_file (model ("photo.png"))[0];
        assert_cmpstr (@"$(cat.label) $(cat.score) $(cat.x) $(cat.height)", EQ, "cat 0.75 2 3");
        detector.threshold = 0.8;
        assert_cmpint (detector.detect_file (model ("photo.png")).length, EQ, 0);
        detector.set_normalization ({ 0.5 }, { 0 });
        assert_fails (() => detector.detect_file (model ("photo.png")), TensorError.STATE, "std");
    });

    add_test ("/tasks/async", () => {
        AsyncResult? ended = null;
        enlarge.begin (File.new_for_path (model ("photo.png")), (_, result) => ended = result);
        while (ended == null)
            MainContext.default ().iteration (true);
        var photo = new Tensor.from_image_file (model ("photo.png"), RGB);
        assert_elements (enlarge.end (ended).select (0, 3).select (0, 5),
                         photo.select (0, 1).select (0, 2).to_doubles ());
    });

    return Test.run ();
}
