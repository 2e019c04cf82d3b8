import Gio from "gi://Gio";
import GLib from "gi://GLib";

import { assertEqual, assertFails, assertRejects, assertThrows, runTests } from "./harness.js";

imports.searchPath.push(imports.gi.GTensorJs.PATH);
const gt = imports.GTensorJs;
const { DType, Future, IValue, Tag, Tensor, TensorError, tensor } = gt;

const grid = () => Tensor.arange(12).reshape([3, 4]);
const assertTensor = (actual, dtype, elements) =>
    assertEqual([actual.dtype, actual], [dtype, elements]);

await runTests({
    "nested arrays"() {
        assertTensor(
            tensor([
                [1, 2],
                [3.5, 4],
            ]),
            "float32",
            [
                [1, 2],
                [3.5, 4],
            ],
        );
        assertTensor(tensor([true, false]), "bool", [true, false]);
        assertTensor(tensor([1n, 2]), "int64", [1, 2]);
        assertTensor(tensor(0.1, "float64"), "float64", 0.1);
        assertTensor(tensor([1.5, -2], DType.BFLOAT16), "bfloat16", [1.5, -2]);
        assertTensor(tensor([{ real: 1, imag: 2 }, 3]).conj(), "complex64", [
            { real: 1, imag: -2 },
            { real: 3, imag: 0 },
        ]);
        assertTensor(tensor([Int16Array.of(1), Int16Array.of(2)]), "int16", [[1], [2]]);
        assertTensor(tensor([1, 2], { dtype: "uint8", sizes: [2, 1] }), "uint8", [[1], [2]]);
        assertEqual(
            [tensor([]).shape, tensor([[], []]).shape, tensor([[], []])],
            [[0], [2, 0], [[], []]],
        );
    },

    "integers of 64 bits stay exact"() {
        const [low, high] = [-(2n ** 63n), 2n ** 64n - 1n];
        assertEqual(tensor([low, 5n]).add(1n).to_array(), [low + 1n, 6]);
        assertEqual(tensor([high], "uint64").item(), high);
        assertEqual(tensor([high], "uint64").eq(high).item(), true);
        assertThrows(() => tensor([high]), RangeError, "does not fit in int64");
    },

    "typed arrays"() {
        const types = {
            int8: Int8Array,
            int16: Int16Array,
            int32: Int32Array,
            int64: BigInt64Array,
            uint8: Uint8Array,
            uint16: Uint16Array,
            uint32: Uint32Array,
            uint64: BigUint64Array,
            float32: Float32Array,
            float64: Float64Array,
        };
        for (const [dtype, type] of Object.entries(types)) {
            const made = tensor(type.from(["1", "2", "3", "4", "5"]).subarray(1), {
                sizes: [2, 2],
            });
            const back = made.transpose(0, 1).to_typed_array();
            assertEqual([made.dtype, back instanceof type, back.join()], [dtype, true, "2,4,3,5"]);
        }
        assertEqual(tensor([0.5], "float16").to_typed_array(), Float32Array.of(0.5));
        assertEqual(tensor(new Float32Array(0)).to_typed_array().length, 0);
        assertTensor(tensor(Uint8ClampedArray.of(300), "float32"), "float32", [255]);
    },

    "arrays are copies both ways"() {
        const source = Float32Array.of(1, 2);
        const [writable, readOnly] = [tensor(source), tensor(source, { read_only: true })];
        source[0] = 9;
        writable.to_typed_array()[0] = 9;
        writable.set_at(1, 3);
        assertEqual([writable, readOnly, source[1]], [[1, 3], [1, 2], 2]);
        assertFails(() => readOnly.fill(0), TensorError.NOT_WRITABLE, "read-only");
    },

    "data that is no tensor"() {
        const endless = [];
        endless.push(endless);
        assertThrows(() => tensor([[1], [2, 3]]), RangeError, "do not all have 1");
        assertThrows(() => tensor([[1], 2]), RangeError, "do not all have 1");
        assertThrows(() => tensor([1, [2]]), TypeError, "not an array");
        assertThrows(() => tensor(["1"]), TypeError, "“1”");
        assertThrows(() => tensor(new Array(2)), TypeError, "undefined");
        assertThrows(() => tensor(endless), RangeError, "more than 16 deep");
        assertThrows(() => tensor([1, 2], { sizes: [3] }), RangeError, "do not hold 2");
    },

    "numbers and arrays as operands"() {
        const bytes = tensor([10, 20], "uint8");
        assertTensor(bytes.add(1), "uint8", [11, 21]);
        assertTensor(bytes.mul(0.5), "float32", [5, 10]);
        assertTensor(bytes.gt(10).where(bytes, 0), "uint8", [0, 20]);
        assertTensor(bytes.index_select(0, [1]), "uint8", [20]);
        assertTensor(tensor([0], "float64").add([0.1]), "float64", [0.1]);
        assertTensor(Tensor.full(2, 7), "float32", [7, 7]);
        assertTensor(Tensor.arange(2n), "int64", [0, 1]);
        assertTensor(Tensor.cat([[1], tensor([2])]), "float32", [1, 2]);
    },

    "defaults, and arguments by name"() {
        assertEqual(grid().sum().item(), 66);
        assertEqual(grid().sum(1, { keepdim: true }), [[6], [22], [38]]);
        assertEqual(grid().topk(1, { largest: false }), [
            [[0], [4], [8]],
            [[0], [0], [0]],
        ]);
        assertEqual(grid().clip(undefined, 1).at(0), [0, 1, 1, 1]);
        assertEqual(tensor([[1, 2]]).pad([1, 0], "replicate"), [[1, 1, 2]]);
        const ones = Tensor.ones([1, 1, 4, 4]);
        assertEqual(ones.conv2d(Tensor.ones([1, 1, 2, 2]), { stride: 2 }).at(0, 0), [
            [4, 4],
            [4, 4],
        ]);
    },

    "every operator needs just the arguments that its signature gives no default"() {
        for (const name of gt.list_operators()) {
            const params = gt.get_operator_signature(name).match(/\((.*)\) ->/)[1];
            const first = params.match(/\b(?!self)(\w+): \w+(?=,|$)/)?.[1];
            const call = () => (params.startsWith("self") ? new Tensor() : Tensor)[name]();
            if (first) assertThrows(call, TypeError, `${name}: “${first}” is missing`);
            else if (params.startsWith("self")) assertFails(call, TensorError.UNDEFINED, name);
            else assertEqual(call(), []);
        }
    },

    "wrong arguments"() {
        assertThrows(() => grid().sum(0.5), TypeError, "sum: “dims”: expected an integer, got 0.5");
        assertThrows(() => grid().sum(0, 1), TypeError, "expected true or false");
        assertThrows(() => grid().reshape(4, 3), TypeError, "too many arguments for (sizes)");
        assertThrows(() => grid().sum({ axis: 0 }), TypeError, "no argument is named “axis”");
        assertThrows(() => grid().sum(0, { dims: 0 }), TypeError, "given twice");
        assertThrows(() => grid().cast("float"), TypeError, "float32, float64");
        assertThrows(() => grid().add("1"), TypeError, "expected a tensor");
        assertThrows(() => gt.set_num_threads(2 ** 32), TypeError, "32 bits");
        assertThrows(() => grid().add(null), TypeError, "got null");
    },

    indexing() {
        const x = grid();
        assertEqual(
            [x.at(-1, 1).item(), x.at("::2, 1:3"), x.at("...", 0, null)],
            [
                9,
                [
                    [1, 2],
                    [9, 10],
                ],
                [[0], [4], [8]],
            ],
        );
        assertEqual(
            [x.at([2, 0], 1), x.at(x.gt(9)), x.at([false, true, false], 0)],
            [[9, 1], [10, 11], [4]],
        );
        x.set_at(":", 0, [7, 8, 9]);
        x.set_at(x.gt(8), -1);
        assertEqual(x.at(":", ":2"), [
            [7, 1],
            [8, 5],
            [-1, -1],
        ]);
        assertFails(() => x.at(3), TensorError.INDEX, "3");
        assertThrows(() => x.at(undefined), TypeError, "an index must be");
    },

    "slice() is that of an array"() {
        const numbers = [0, 1, 2, 3];
        for (const bounds of [
            [],
            [1],
            [-1],
            [1, 3],
            [0, -1],
            [3, 1],
            [-9, 9],
            [-Infinity, Infinity],
        ])
            assertEqual(tensor(numbers).slice(...bounds), numbers.slice(...bounds));
    },

    "iteration and conversion"() {
        const x = grid();
        const [first] = x;
        assertEqual(
            [Array.from(x, (row) => +row.sum()), first.is_alias_of(x)],
            [[6, 22, 38], true],
        );
        assertEqual(`${first}`, first.to_string());
        assertFails(() => x + x, TensorError.SHAPE, "[3, 4] is not one number");
        assertFails(() => [...x.sum()], TensorError.INDEX, "rank 0");
    },

    values() {
        const weights = tensor([1]);
        const native = { a: [1, 0.5, "é", null, true, 2n ** 60n], weights };
        const value = IValue.from(native);
        assertEqual(
            value
                .lookup("a")
                .get_elements()
                .map((item) => item.get_tag()),
            [Tag.INT, Tag.DOUBLE, Tag.STRING, Tag.NONE, Tag.BOOL, Tag.INT],
        );
        assertEqual([value.to_native(), value.to_native().weights === weights], [native, true]);
        assertEqual([...IValue.from(new Map([[1, "one"]])).to_native()], [[1, "one"]]);
        assertEqual(gt.call_operator("topk", [Float32Array.of(5, 9), 1]).to_native(), [[9], [1]]);
        assertEqual(
            IValue.new_tuple([IValue.new_complex(1, 2)])
                .to_native()[0]
                .get_complex(),
            [1, 2],
        );
        assertThrows(() => IValue.from([() => 1]), TypeError, "cannot hold a function");
    },

    "a dict keeps its order and its odd keys"() {
        const keys = ["b", "12", "__proto__", "3"];
        const native = IValue.from(new Map(keys.map((key, i) => [key, i]))).to_native();
        assertEqual(
            Object.entries(native),
            keys.map((key, i) => [key, i]),
        );
    },

    "sharing and cycles"() {
        const shared = [1];
        const [a, b] = IValue.from([shared, shared]).to_native();
        const list = IValue.from([]);
        list.append(list);
        const native = list.to_native();
        list.remove_all();
        assertEqual([a === b, native[0] === native], [true, true]);
        assertThrows(() => IValue.from(native), TypeError, "holds itself");
    },

    async "futures are awaited"() {
        const [future, failing] = [new Future(), new Future()];
        GLib.idle_add(GLib.PRIORITY_DEFAULT, () => !future.complete([1, 2]));
        failing.fail(new TensorError({ code: TensorError.STATE, message: "lost" }));
        assertEqual((await future).to_native(), [1, 2]);
        assertEqual(await future.then((value) => value.get_length()), 2);
        await assertRejects(Promise.resolve(failing), TensorError, "lost");
    },

    async "async calls"() {
        const cancellable = new Gio.Cancellable();
        const waiting = new Future().wait_async({ cancellable });
        cancellable.cancel();
        await assertRejects(waiting, Gio.IOErrorEnum, "");
        await assertRejects(new Future().wait_async({ timeout: 1 }), TypeError, "timeout");

        const future = new Future();
        future.complete(7);
        const result = await new Promise((resolve) =>
            future.wait_async(null, (_, given) => resolve(given)),
        );
        assertEqual(future.wait_finish(result).get_int(), 7);
    },
});
