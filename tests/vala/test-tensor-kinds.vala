using GTensor;

Tensor floats (double[] values) throws Error {
    return new Tensor.from_doubles (values, { values.length }, FLOAT32);
}

Tensor ints (int64[] values) throws Error {
    return new Tensor.from_ints (values, { values.length }, INT64);
}

class ArrayBuffer : Object, OpaqueBuffer {
    public double[] numbers;

    public ArrayBuffer (double[] numbers) {
        this.numbers = numbers;
    }

    public Tensor to_dense () throws Error {
        return floats (numbers);
    }

    public Object clone () throws Error {
        return new ArrayBuffer (numbers);
    }

    public bool assign (Tensor dense) throws Error {
        numbers = dense.to_doubles ();
        return true;
    }
}

int main (string[] args) {
    Test.init (ref args);

    add_test ("/tensor-kinds/opaque", () => {
        var buffer = new ArrayBuffer ({ 1, -2, 3 });
        var tensor = new OpaqueTensor (buffer, { 3 }, FLOAT32);
        var twin = tensor.detach ();
        var clone = tensor.clone ();

        assert_true (clone is OpaqueTensor && tensor.get_object () == buffer);
        assert_true (tensor.is_alias_of (twin) && !tensor.is_alias_of (clone));
        assert_elements (tensor.relu (), { 1, 0, 3 });
        tensor.mul_out (tensor, tensor);
        assert_elements (twin, { 1, 4, 9 });
        assert_elements (clone, { 1, -2, 3 });

        buffer.numbers = { 1 };
        assert_fails (() => tensor.to_dense (), TensorError.SHAPE, "sizes [1], not [3]");
    });

    add_test ("/tensor-kinds/coo", () => {
        var coo = new SparseCooTensor (ints ({ 2, 0, 2 }).unsqueeze (0), floats ({ 1, 2, 4 }), { 3 });
        assert_true (coo.get_nnz () == 3 && !coo.is_coalesced ());
        assert_elements (((SparseCooTensor) coo.coalesce ()).get_values (), { 2, 5 });
        assert_fails (() => coo.resize ({ 2 }), TensorError.SHAPE, "shrink");
    });

    add_test ("/tensor-kinds/csr", () => {
        var csr = new SparseCsrTensor (ints ({ 0, 1, 2 }), ints ({ 2, 0 }), floats ({ 3, 4 }), { 2, 3 });
        assert_true (csr.get_layout () == SPARSE_CSR && csr.to_sparse_coo () is SparseCooTensor);
        assert_elements (csr.matmul (floats ({ 1, 10, 100 })), { 300, 4 });
    });

    add_test ("/tensor-kinds/quantized", () => {
        var weight = (QuantizedTensor) floats ({ -8 }).expand ({ 1, 32 }).quantize (Q4_0);
        assert_true (weight.get_quantization () == Q4_0 && weight.to_blocks ().length == 18);
        assert_elements (floats ({ 127 }).expand ({ 32 }).linear (weight), { -8 * 32 * 127 });
        assert_true (ints ({ 0 }).embedding (weight).equal (weight.dequantize ()));
        assert_true (new QuantizedTensor.from_blocks (weight.to_blocks (), { 1, 32 }, Q4_0).equal (weight));
    });

    add_test ("/tensor-kinds/mutation", () => {
        var tensor = floats ({ 1, 2, 3 });
        tensor.set_size (0, 2);
        tensor.set_storage_offset (1);
        assert_true (tensor.equal (floats ({ 2, 3 })));
        tensor.set_data (ints ({ 7 }));
        assert_elements (tensor, { 7 });

        size_t offset;
        var bytes = tensor.export_bytes (out offset);
        assert_true (bytes.length == 8 && bytes[0] == 7 && offset == 0);
    });

    return Test.run ();
}
