import GLib from "gi://GLib";
import GObject from "gi://GObject";
import GTensor from "gi://GTensor?version=1.0";

import { assertEqual, assertFails, assertThrows, runTests } from "./harness.js";

// Made before the module could see it.
const early = GTensor.Tensor.new_scalar(1);

imports.searchPath.push(imports.gi.GTensorJs.PATH);
const gt = imports.GTensorJs;
const { IValue, Tensor, TensorError, keep, tensor, tidy } = gt;

const LOOP = `${GLib.getenv("GTENSOR_SOURCE")}/tests/gjs/memory-loop.js`;
const defined = (...tensors) => tensors.map((each) => each.is_defined());

function assertPeakBelow(limit, workload, iterations) {
    const command = ["gjs", "-m", LOOP, workload, `${iterations}`];
    const [, output, , status] = GLib.spawn_sync(
        null,
        command,
        null,
        GLib.SpawnFlags.SEARCH_PATH,
        null,
    );
    GLib.spawn_check_wait_status(status);
    const peak = Number.parseFloat(new TextDecoder().decode(output));
    if (!(peak < limit)) throw new Error(`${workload} took ${peak} MB`);
}

await runTests({
    "tidy() releases what is not returned"() {
        const made = {};
        const before = gt.get_used_memory();
        const { rows } = tidy(() => {
            made.large = Tensor.zeros([1000, 1000]);
            made.pieces = made.large.split(500);
            made.value = IValue.from([made.large]);
            return { rows: new Map([["first", [made.large.at(0)]]]) };
        });
        assertEqual(
            [...defined(made.large, ...made.pieces), made.value.is_none()],
            [false, false, false, true],
        );
        const [row] = rows.get("first");
        assertEqual(
            tidy(() => row.sum().item()),
            0,
        );
        row.release();
        assertEqual(gt.get_used_memory() <= before, true);
    },

    "tidy() spares what came from outside"() {
        const outside = tensor([1]);
        const holder = IValue.from([outside]);
        tidy(() => {
            outside.contiguous().fill(2);
            early.contiguous();
            holder.to_native();
        });
        assertEqual([outside, early], [[2], 1]);
    },

    "nested scopes, and keep()"() {
        let inner;
        let kept;
        tidy(() => {
            inner = tidy(() => {
                kept = keep(tensor(2));
                return tensor(1);
            });
            assertEqual(inner.item(), 1);
        });
        assertEqual(defined(inner, kept), [false, true]);
    },

    "tidy() after an error"() {
        let made;
        const fail = () => {
            made = tensor([1, 2]);
            made.reshape(3);
        };
        assertFails(() => tidy(fail), TensorError.SHAPE, "reshape");
        assertEqual(defined(made, tensor(1)), [false, true]);
        assertThrows(() => tidy(async () => 1), TypeError, "must not be async");
    },

    "many small wrappers cause a collection"() {
        const value = IValue.new_foreign(new GObject.Object());
        const weak = gt.WeakIValue.new(value);
        const x = tensor(1);
        for (let i = 0; i < 100; i++) value.copy();
        for (let i = 0; i < 10000; i++) x.detach();
        assertEqual([weak.get_use_count() < 10, value.is_none()], [true, false]);
    },

    "a careless loop"() {
        assertPeakBelow(500, "careless", 250);
    },

    "a careless loop through typed arrays"() {
        assertPeakBelow(500, "arrays", 150);
    },

    "a loop with tidy()"() {
        assertPeakBelow(100, "tidy", 250);
    },
});
