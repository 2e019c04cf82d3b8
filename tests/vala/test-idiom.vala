using GTensor;

Tensor grid () throws Error {
    return Tensor.from_floats ({ 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11 }, { 3, 4 });
}

void add_indexing_tests () {
    add_test ("/indexing/integers", () => {
        var a = grid ();
        int64 wide = 2;
        uint unsigned_index = 1;
        assert_elements (a[1], { 4, 5, 6, 7 });
        assert_elements (a[wide, unsigned_index], { 9 });
        assert_elements (a[-1][-2], { 10 });
        assert_elements (a[a.length - 1, (size_t) 0], { 8 });
        assert_elements (a.flatten ()[a.length], { 3 });
        assert_true (a[1].is_alias_of (a));
    });

    add_test ("/indexing/slices", () => {
        var a = grid ().flatten ();
        assert_elements (a[1:3], { 1, 2 });
        assert_elements (a[:2], { 0, 1 });
        assert_elements (a[-2:], { 10, 11 });
        assert_elements (a[5:2], {});
        assert_elements (grid ()["::2", -1], { 3, 11 });
    });

    add_test ("/indexing/tensors", () => {
        var a = grid ();
        assert_elements (a[a.gt (new Tensor.scalar (9))], { 10, 11 });
        assert_elements (a[Tensor.from_int32s ({ 2, 0 }), 1], { 9, 1 });
        assert_cmpuint (a.get_use_count (), EQ, 1);
    });

    add_test ("/indexing/assignment", () => {
        var a = Tensor.zeros ({ 2, 3 });
        var row = Tensor.from_floats ({ 1, 2, 3 });
        a[0] = row;
        a[1, 0] = 7;
        a[1, "1:"] = 0.5;
        a[0, 1] = 2.5f;
        a[0, 2] = false;
        assert_elements (a, { 1, 2.5, 0, 7, 0.5, 0.5 });
        assert_cmpuint (row.ref_count, EQ, 1);

        var large = Tensor.zeros ({ 1 }, UINT64);
        large[0] = uint64.MAX;
        assert_true (large.to_uint64s ()[0] == uint64.MAX);
    });

    add_test ("/indexing/mistakes", () => {
        var a = grid ();
        assert_fails (() => a.get (3), TensorError.INDEX, "3");
        assert_fails (() => a.get (0.5), TensorError.TYPE, "gdouble");
        assert_fails (() => a.set (0, "text"), TensorError.TYPE, "gchararray");
        assert_fails (() => a[0, 0].slice (0, 1), TensorError.INDEX, "rank 0");
    });

    add_test ("/indexing/foreach", () => {
        var a = grid ();
        double[] sums = {};
        foreach (var row in a)
            sums += row.sum ().to_double ();
        assert_elements (new Tensor.from_doubles (sums, { 3 }), { 6, 22, 38 });
        assert_true (a.length == 3 && a.get_use_count () == 1);

        foreach (var row in a[0:0])
            error ("an empty tensor gave %s", row.to_string ());
    });
}

void add_data_tests () {
    add_test ("/data/typed-arrays", () => {
        int16[] samples = { -32768, 5, 32767 };
        var tensor = Tensor.from_int16s (samples);
        samples[1] = 0;
        tensor[0] = -1;
        assert_true (tensor.get_dtype () == INT16);
        assert_elements (tensor, { -1, 5, 32767 });

        uint8[] column = grid ().transpose (0, 1)[1].to_uint8s ();
        assert_true (column.length == 3 && column[0] == 1 && column[2] == 9);
        float[] floats = grid ().to_floats ();
        assert_true (floats.length == 12 && floats[11] == 11);
    });

    add_test ("/data/every-type", () => {
        assert_true (Tensor.from_int8s ({ int8.MIN }).to_int8s ()[0] == int8.MIN);
        assert_true (Tensor.from_int32s ({ int32.MIN }).to_int32s ()[0] == int32.MIN);
        assert_true (Tensor.from_uint8s ({ 200 }).to_int16s ()[0] == 200);
        assert_true (Tensor.from_uint16s ({ uint16.MAX }).to_uint16s ()[0] == uint16.MAX);
        assert_true (Tensor.from_uint32s ({ uint32.MAX }).to_uint32s ()[0] == uint32.MAX);
    });

    add_test ("/data/edges", () => {
        assert_cmpint (Tensor.from_floats ({}).to_floats ().length, EQ, 0);
        assert_fails (() => Tensor.from_floats ({ 1, 2, 3 }, { 2, 2 }), TensorError.SHAPE, "[2, 2]");
        assert_fails (() => new Tensor.complex_scalar (1, 2).to_floats (), TensorError.DTYPE, "not real");
        assert_fails (() => Tensor.zeros ({ 1 }).expand ({ 1LL << 31 }).to_floats (), TensorError.SHAPE, "too many");
    });

    add_test ("/data/borrowed-arrays", () => {
        var quantizer = new Quantizer.per_tensor (0.5, 10);
        assert_true (quantizer.get_scales ()[0] == 0.5 && quantizer.get_zero_points ()[0] == 10);
    });
}

int main (string[] args) {
    Test.init (ref args);
    add_indexing_tests ();
    add_data_tests ();

    add_test ("/defaults", () => {
        assert_elements (grid ().sum (), { 66 });
        assert_elements (grid ().topk (1), { 3, 7, 11 });
        assert_elements (Tensor.eye (2), { 1, 0, 0, 1 });
        assert_elements (Tensor.arange (new Tensor.int_scalar (3)), { 0, 1, 2 });
        assert_elements (Tensor.from_floats ({ 1, 3 }).var (), { 2 });
        var ones = Tensor.ones ({ 1, 1, 2, 2 });
        assert_elements (ones.conv2d (ones), { 4 });
    });

    return Test.run ();
}
