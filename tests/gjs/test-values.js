import Gio from "gi://Gio";
import GLib from "gi://GLib";
import GObject from "gi://GObject";
import GTensor from "gi://GTensor?version=1.0";
import System from "system";

import { assertEqual, assertFails, runTests } from "./harness.js";

const { DType, Future, IValue, Layout, RRef, Tag, Tensor, TensorError, WeakIValue } = GTensor;

const vector = (...values) => Tensor.new_from_doubles(values, [values.length], DType.FLOAT32);

/** Runs the main loop until an object's asynchronous call ends, and gives its outcome. */
function finish(object, name, cancellable = null) {
    let result = null;
    object[`${name}_async`](cancellable, (_source, given) => {
        result = given;
    });
    while (result === null) GLib.MainContext.default().iteration(true);
    return object[`${name}_finish`](result);
}

const Remote = GObject.registerClass(
    { Implements: [RRef] },
    class Remote extends GObject.Object {
        vfunc_get_owner() {
            return "worker";
        }

        vfunc_fetch(_cancellable) {
            const future = new Future();
            GLib.idle_add(GLib.PRIORITY_DEFAULT, () => !future.complete(IValue.new_int(7)));
            return future;
        }
    },
);

await runTests({
    "plain data"() {
        assertEqual(IValue.new_complex(1, -2).get_complex(), [1, -2]);
        assertEqual(IValue.new_enum("Colour", "red", 3).get_enum(), ["red", 3]);
        assertEqual(IValue.new_from_gvalue("text").to_gvalue(), "text");
        assertEqual(IValue.new_from_variant(new GLib.Variant("ai", [1, 2])).to_string(), "[1, 2]");
        assertFails(() => IValue.new_int(1).get_double(), TensorError.TYPE, "got Int");
    },

    containers() {
        const tensor = vector(1, 2);
        const table = IValue.new_dict(Tag.STRING, Tag.ANY);
        table.put(IValue.new_string("b"), IValue.new_tuple([IValue.new_tensor(tensor)]));
        table.put(IValue.new_string("a"), IValue.new_list(Tag.INT, []));
        const keys = table.get_keys();
        System.gc();
        assertEqual(
            keys.map((key) => key.get_string()),
            ["b", "a"],
        );
        assertEqual(table.get_elements()[0].get_item(0).get_tensor() === tensor, true);
        assertEqual(table.deepcopy().overlaps(table), false);
    },

    "release lets a weak value expire"() {
        const tensor = vector(1);
        const value = IValue.new_tensor(tensor);
        const weak = WeakIValue.new(value);
        tensor.release();
        assertEqual(weak.get_use_count(), 1);
        value.release();
        assertEqual(weak.lock().is_none(), true);
    },

    aliases() {
        const tensor = vector(1, 2);
        const [whole, view] = [tensor, tensor.narrow(0, 1, 1)].map((t) => IValue.new_tensor(t));
        const [set, map] = [new GTensor.AliasSet(), new GTensor.AliasMap()];
        assertEqual([set.add(whole), set.add(view)], [true, false]);
        assertEqual(map.lookup(view), null);
        map.put(whole, IValue.new_int(5));
        assertEqual(map.lookup(view).get_int(), 5);
    },

    quantizer() {
        const quantizer = GTensor.Quantizer.new_per_tensor(0.5, 10, DType.UINT8);
        const integers = quantizer.quantize(vector(1, -9));
        assertEqual([integers.to_ints(), quantizer.get_scales()], [[12, 0], [0.5]]);
        assertEqual(quantizer.dequantize(integers).to_doubles(), [1, -5]);
    },

    "a generator from a value drives rand"() {
        const draw = (from) => Tensor.rand([4], DType.DEFAULT, Layout.STRIDED, from).to_doubles();
        const value = IValue.new_generator(GTensor.Generator.new(5));
        assertEqual(draw(value.get_generator()), draw(GTensor.Generator.new(5)));
    },

    futures() {
        const future = new Future();
        const seen = [];
        future.add_callback((done) => seen.push(done === future));
        const later = future.then((value) => IValue.new_int(value.get_int() + 1));
        const failing = future.then((value) => value.get_item(0));
        GLib.idle_add(GLib.PRIORITY_DEFAULT, () => !future.complete(IValue.new_int(42)));
        assertEqual(finish(Future.collect_all([future, later]), "wait").to_string(), "[42, 43]");
        assertEqual(seen, [true]);
        assertFails(() => failing.wait(null), TensorError.TYPE, "got Int");
    },

    "a failed future"() {
        const future = new Future();
        future.fail(new TensorError({ code: TensorError.STATE, message: "lost" }));
        assertFails(() => finish(future, "wait", new Gio.Cancellable()), TensorError.STATE, "lost");
    },

    "an RRef in JavaScript"() {
        const rref = IValue.new_rref(new Remote()).get_rref();
        assertEqual([rref.get_owner(), finish(rref, "fetch").get_int()], ["worker", 7]);
    },

    "calls by name"() {
        const args = [IValue.new_tensor(vector(5, 9, 7)), IValue.new_int(2)];
        const results = GTensor.call_operator("topk", args).get_elements();
        assertEqual(
            results.map((result) => result.get_tensor().to_doubles()),
            [
                [9, 7],
                [1, 2],
            ],
        );
    },
});
