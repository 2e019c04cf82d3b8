using GTensor;

delegate void Attempt () throws Error;

/* Adds a test that fails on any error. */
void add_test (string path, owned Attempt test) {
    Test.add_data_func (path, () => {
        try {
            test ();
        } catch (Error failure) {
            error ("%s", failure.message);
        }
    });
}

void assert_fails (Attempt attempt, int code, string text) {
    try {
        attempt ();
    } catch (Error failure) {
        if (!(failure is TensorError && failure.code == code && text in failure.message))
            error ("expected \"%s\", got \"%s\"", text, failure.message);
        return;
    }
    error ("expected \"%s\", got no error", text);
}

void assert_elements (Tensor tensor, double[] expected) throws Error {
    var actual = tensor.to_doubles ();
    assert_cmpint (actual.length, EQ, expected.length);
    for (int i = 0; i < expected.length; i++)
        assert_cmpfloat (actual[i], EQ, expected[i]);
}
