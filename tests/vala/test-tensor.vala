using GTensor;

Tensor matrix () throws Error {
    return new Tensor.from_doubles ({ 1, 2, 3, 4, 5, 6 }, { 2, 3 }, FLOAT32);
}

int main (string[] args) {
    Test.init (ref args);

    add_test ("/tensor/views-and-arithmetic", () => {
        var transposed = matrix ().transpose (0, 1);
        assert_false (transposed.is_contiguous ());
        assert_elements (transposed.sum ({ 1 }, false).mul (new Tensor.scalar (2)), { 10, 14, 18 });
    });

    add_test ("/tensor/two-results", () => {
        Tensor indices;
        assert_elements (matrix ().topk (1, 1, true, out indices), { 3, 6 });
        assert_elements (indices, { 2, 2 });
    });

    add_test ("/tensor/linear-algebra-and-spectra", () => {
        var diagonal = new Tensor.from_doubles ({ 2, 0, 0, -4 }, { 2, 2 });
        Tensor values;
        diagonal.svd (false, out values);
        assert_elements (values, { 4, 2 });
        assert_elements (diagonal.inv (), { 0.5, 0, 0, -0.25 });
        assert_elements (diagonal.matrix_norm (NUCLEAR), { 6 });
        assert_elements (diagonal.fftn ().real (), { -2, 6, 6, -2 });
    });

    add_test ("/tensor/lists-in-and-out", () => {
        var pieces = Tensor.arange (new Tensor.int_scalar (3), null, null, FLOAT32).split ({ 2 }, 0);
        assert_elements (Tensor.cat ({ pieces[1], pieces[0] }, 0), { 2, 0, 1 });
    });

    add_test ("/tensor/dnnl", () => {
        if (!has_dnnl ()) {
            Test.skip ("built without oneDNN");
            return;
        }
        var opaque = matrix ().to_dnnl ().relu ();
        assert_true (opaque is DnnlTensor && !opaque.has_storage ());
        assert_elements (opaque.to_dense (), { 1, 2, 3, 4, 5, 6 });
    });

    add_test ("/tensor/bad-values", () => {
        Tensor? nothing = null;
        assert_fails (() => matrix ().add (nothing), TensorError.ARGUMENT, "missing");
        assert_fails (() => matrix ().cast ((DType) 77), TensorError.DTYPE, "77");
    });

    add_test ("/tensor/wrong-shape", () => {
        var other = matrix ().reshape ({ 3, 2 });
        assert_fails (() => matrix ().add (other), TensorError.SHAPE, "[2, 3] and [3, 2]");
    });

    return Test.run ();
}
