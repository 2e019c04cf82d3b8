import Gio from "gi://Gio";
import GLib from "gi://GLib";

import { assertEqual, assertFails, assertRejects, assertThrows, runTests } from "./harness.js";

imports.searchPath.push(imports.gi.GTensorJs.PATH);
const gt = imports.GTensorJs;
const { Model, Tensor, TensorError, tensor, tidy } = gt;

const CLASSIFIER = `${GLib.getenv("GTENSOR_SOURCE")}/examples/data/fashion/model.onnx`;
const NODE_TESTS = "/usr/share/libonnx-testdata/data/node";

const nodeModel = (name) => Model.new_from_file(`${NODE_TESTS}/test_${name}/model.onnx`);
const withNodeTests = (test) =>
    GLib.file_test(NODE_TESTS, GLib.FileTest.IS_DIR) ? test : { skip: "needs libonnx-testdata" };

await runTests({
    "arrays in, and an object in output order out": withNodeTests(() => {
        // JavaScript would put a name that is a number first.
        const [, bytes] = GLib.file_get_contents(`${NODE_TESTS}/test_top_k/model.onnx`);
        const renamed = String.fromCharCode(...bytes).replaceAll("indices", "1234567");
        const model = Model.new_from_bytes(Uint8Array.from(renamed, (byte) => byte.charCodeAt(0)));

        const outputs = model.run({
            x: [
                [1, 4, 2, 3],
                [4, 3, 2, 1],
                [0, 1, 2, 3],
            ],
            k: [3],
        });
        assertEqual(Object.keys(outputs), ["values", "1234567"]);
        assertEqual(
            [outputs.values.at(0), outputs[1234567].at(0)],
            [
                [4, 3, 2],
                [1, 3, 2],
            ],
        );
    }),

    "a number that the input cannot hold": withNodeTests(() => {
        const refuses = (name, x, dtype) =>
            assertThrows(() => nodeModel(name).run({ x }), RangeError, `not fit in ${dtype}`);
        for (const x of [1.5, NaN, Infinity, 2 ** 63, -(2n ** 63n) - 1n, Float32Array.of(0.5)])
            refuses("mod_mixed_sign_int64", [x], "int64");
        for (const x of [256, [-1], [256n], Int16Array.of(256)]) refuses("add_uint8", x, "uint8");
        for (const x of [[2], [0.5], Uint8Array.of(2)]) refuses("not_2d", x, "bool");
        const x = [{ real: 1, imag: 2 }];
        assertThrows(() => nodeModel("relu").run({ x }), TypeError, "cannot hold complex");
    }),

    "whole numbers arrive unchanged": withNodeTests(() => {
        const x = [2 ** 60, 2n ** 53n + 1n, true, -0, -(2 ** 63), 7];
        const { z } = nodeModel("mod_mixed_sign_int64").run({ x, y: new Int8Array(6).fill(10) });
        assertEqual(z, [6, 3, 1, 0, 2, 7]);
    }),

    async "GIO's form takes the same inputs"() {
        const model = Model.new_from_file(CLASSIFIER);
        const images = Tensor.ones([1, 1, 56, 56]).to_array();
        const result = await new Promise((resolve) => {
            model.run_async({ images }, null, null, (_model, ended) => resolve(ended));
        });
        assertEqual(model.run_finish(result)[0], model.run({ images }).logits);
    },

    "sequences and optionals": withNodeTests(() => {
        const first = [
            [
                [
                    [1, 2],
                    [3, 4],
                ],
            ],
        ];
        const second = Tensor.ones([1, 1, 2, 2]);
        assertEqual(nodeModel("identity_sequence").run({ x: [first, second] }), {
            y: [first, second],
        });
        assertEqual(nodeModel("identity_opt").run({ opt_in: null }), { opt_out: null });
    }),

    async "promises, progress and cancelling"() {
        const model = await Model.new_from_gfile_async(CLASSIFIER);
        const images = Tensor.ones([2, 1, 56, 56]);
        const fractions = [];
        const { logits } = await model.run_async(
            { images },
            { progress: (done) => fractions.push(done) },
        );
        assertEqual(
            [logits.shape, logits.equal(model.run({ images }).logits), fractions.at(-1)],
            [[2, 10], true, 1],
        );

        const cancellable = new Gio.Cancellable();
        cancellable.cancel();
        await assertRejects(model.run_async({ images }, { cancellable }), Gio.IOErrorEnum, "");
        await assertRejects(model.run_async({ images: "text" }), TypeError, "input “images”");
    },

    "a run leaves only its outputs"() {
        const model = Model.new_from_file(CLASSIFIER);
        const images = Tensor.ones([1, 1, 56, 56]);
        const { logits } = model.run({ images });
        assertEqual([images.get_use_count(), logits.get_use_count()], [1, 1]);

        let inner;
        tidy(() => {
            inner = model.run({ images }).logits;
        });
        assertEqual([images.is_defined(), inner.is_defined()], [true, false]);
        assertEqual(model.profile({ images: images.to_array() }).at(-1).get_sizes(), [1, 10, 4, 4]);
    },

    "chosen outputs"() {
        const model = Model.new_from_file(CLASSIFIER);
        const inputs = { images: Tensor.ones([1, 1, 56, 56]) };
        const outputs = model.select_outputs(["logits"]).run_by_name(inputs);
        assertEqual(Object.keys(outputs), ["logits"]);
        assertEqual(outputs.logits.to_array(), model.run(inputs).logits.to_array());
        assertThrows(() => Model.describe_file(CLASSIFIER).run(inputs), TensorError, "described");
    },

    "a port prints its name and type"() {
        assertEqual(
            `${Model.new_from_file(CLASSIFIER).get_inputs()}`,
            "images: float32 [batch, 1, 56, 56]",
        );
    },

    "wrong inputs"() {
        const model = Model.new_from_file(CLASSIFIER);
        assertThrows(() => model.run({ image: [1] }), TensorError, "images");
        assertFails(() => model.run({ images: [1] }), TensorError.SHAPE, "56");
        assertThrows(() => model.run(tensor(1)), TypeError, "values by name");
    },
});
