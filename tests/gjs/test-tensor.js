import GLib from "gi://GLib";
import GTensor from "gi://GTensor?version=1.0";

import { assertEqual, assertFails, runTests } from "./harness.js";

const { DType, ImageMode, Tensor, TensorError } = GTensor;
const TEXT = `${GLib.getenv("GTENSOR_SOURCE")}/LICENSE`;

const matrix = () => Tensor.new_from_doubles([1, 2, 3, 4, 5, 6], [2, 3], DType.FLOAT32);

await runTests({
    "views and arithmetic"() {
        const transposed = matrix().transpose(0, 1);
        assertEqual(transposed.get_strides(), [1, 3]);
        assertEqual(transposed.is_contiguous(), false);
        assertEqual(
            transposed.sum([1], false).mul(Tensor.new_scalar(2)).to_doubles(),
            [10, 14, 18],
        );
    },

    "linear algebra and spectra"() {
        const diagonal = Tensor.new_from_doubles([2, 0, 0, -4], [2, 2], DType.FLOAT32);
        const [, values] = diagonal.svd(false);
        assertEqual(values.to_doubles(), [4, 2]);
        assertEqual(diagonal.det().to_doubles(), [-8]);
        assertEqual(
            diagonal.fftn([], [], GTensor.FftNorm.BACKWARD).real().to_doubles(),
            [-2, 6, 6, -2],
        );
    },

    "two results"() {
        const [values, indices] = matrix().topk(1, 1, true);
        assertEqual(
            [values.to_doubles(), indices.to_ints()],
            [
                [3, 6],
                [2, 2],
            ],
        );
    },

    "lists in and out"() {
        const range = Tensor.arange(Tensor.new_int_scalar(3), null, null, DType.FLOAT32);
        const pieces = range.split([1], 0).reverse();
        assertEqual(Tensor.cat(pieces, 0).to_doubles(), [2, 1, 0]);
    },

    "typed arrays as bytes"() {
        const bytes = new GLib.Bytes(new Uint8Array(new Float32Array([-1.5, 2.5]).buffer));
        const result = Tensor.new_from_bytes(bytes, [2], DType.FLOAT32).relu().to_bytes();
        assertEqual([...new Float32Array(result.toArray().slice().buffer)], [0, 2.5]);
    },

    "oneDNN tensors"() {
        if (!GTensor.has_dnnl())
            return assertFails(
                () => matrix().to_dnnl(),
                TensorError.NOT_SUPPORTED,
                "without oneDNN",
            );
        const opaque = matrix().to_dnnl().relu();
        assertEqual(opaque instanceof GTensor.DnnlTensor, true);
        assertEqual(opaque.has_storage(), false);
        assertEqual(opaque.to_dense().to_doubles(), [1, 2, 3, 4, 5, 6]);
        assertFails(() => opaque.get_storage(), TensorError.LAYOUT, "to_dense");
    },

    "bare and released tensors"() {
        const tensor = matrix();
        tensor.release();
        assertFails(() => tensor.relu(), TensorError.UNDEFINED, "released");
        assertFails(() => new Tensor().get_sizes(), TensorError.UNDEFINED, "undefined");
    },

    "a wrong shape"() {
        const other = matrix().reshape([3, 2]);
        assertFails(() => matrix().add(other), TensorError.SHAPE, "[2, 3] and [3, 2]");
    },

    "a file that is no image"() {
        const read = () => Tensor.new_from_image_file(TEXT, ImageMode.RGB);
        assertFails(read, TensorError.INVALID_FILE, "not a readable image");
    },
});
