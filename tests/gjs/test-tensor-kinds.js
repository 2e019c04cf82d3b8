import GObject from "gi://GObject";
import GTensor from "gi://GTensor?version=1.0";

import { assertEqual, assertFails, runTests } from "./harness.js";

const { DType, OpaqueTensor, SparseCooTensor, SparseCsrTensor, Tensor, TensorError } = GTensor;

const floats = (values) => Tensor.new_from_doubles(values, [values.length], DType.FLOAT32);
const ints = (values, sizes = [values.length]) => Tensor.new_from_ints(values, sizes, DType.INT64);

const ListBuffer = GObject.registerClass(
    { Implements: [GTensor.OpaqueBuffer] },
    class ListBuffer extends GObject.Object {
        constructor(numbers) {
            super();
            this.numbers = numbers;
        }

        vfunc_to_dense() {
            return floats(this.numbers);
        }

        vfunc_clone() {
            return new ListBuffer([...this.numbers]);
        }

        vfunc_assign(dense) {
            this.numbers = dense.to_doubles();
            return true;
        }
    },
);

await runTests({
    "an opaque tensor of our own"() {
        const buffer = new ListBuffer([1, -2, 3]);
        const tensor = OpaqueTensor.new(buffer, [3], DType.FLOAT32);
        const clone = tensor.clone();
        assertEqual(
            [tensor.is_alias_of(tensor.detach()), tensor.is_alias_of(clone)],
            [true, false],
        );
        tensor.copy(tensor.relu());
        assertEqual(buffer.numbers, [1, 0, 3]);
        assertEqual(clone.get_object().numbers, [1, -2, 3]);
    },

    coo() {
        const indices = ints([2, 0, 2], [1, 3]);
        const coo = SparseCooTensor.new(indices, floats([1, 2, 4]), [3]).coalesce();
        assertEqual([coo instanceof SparseCooTensor, coo.get_nnz()], [true, 2]);
        assertEqual(coo.to_dense().to_doubles(), [2, 0, 5]);
        assertFails(
            () => SparseCooTensor.new(indices, floats([1, 2, 4]), [2]),
            TensorError.INDEX,
            "index 2",
        );
    },

    csr() {
        const csr = SparseCsrTensor.new(ints([0, 1, 2]), ints([2, 0]), floats([3, 4]), [2, 3]);
        assertEqual(csr.matmul(floats([1, 10, 100])).to_doubles(), [300, 4]);
        assertEqual(csr.transpose(0, 1).get_row_pointers().to_ints(), [0, 1, 1, 2]);
        assertFails(() => csr.get_storage(), TensorError.LAYOUT, "to_dense");
    },

    quantized() {
        const values = Array.from({ length: 32 }, (_, i) => (i % 16) - 8);
        const weight = floats(values).unsqueeze(0).quantize(GTensor.Quantization.Q4_0);
        assertEqual(weight instanceof GTensor.QuantizedTensor, true);
        assertEqual(weight.dequantize().to_doubles(), values);
        assertEqual(floats(Array(32).fill(127)).linear(weight, null).to_doubles(), [-16 * 127]);
        assertEqual(ints([0]).embedding(weight).to_doubles(), values);
        assertEqual(weight.to_blocks().get_size(), 18);
        assertFails(() => weight.zero(), TensorError.NOT_WRITABLE, "read-only");
    },

    mutation() {
        const tensor = floats([1, 2, 3]);
        tensor.set_size(0, 2);
        assertEqual(tensor.equal(floats([1, 2])), true);
        tensor.set_data(ints([7]));
        assertEqual([tensor.get_dtype(), tensor.to_ints()], [DType.INT64, [7]]);
    },

    "exported bytes"() {
        const tensor = floats([1, 2]);
        const [bytes, offset] = tensor.export_bytes();
        tensor.fill(Tensor.new_scalar(5));
        assertEqual([...new Float32Array(bytes.toArray().slice(offset).buffer)], [5, 5]);
        assertFails(() => tensor.resize([3]), TensorError.NOT_WRITABLE, "exported");
        assertEqual(bytes.get_size(), 8);
    },
});
