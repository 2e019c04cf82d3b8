// Drops 16 MB at a time, and prints the peak resident megabytes. test_gjs_garbage.py makes the files.
// gjs -m garbage-loop.js WORKLOAD ITERATIONS

import GLib from "gi://GLib";
import System from "system";

imports.searchPath.push(imports.gi.GTensorJs.PATH);
const { Archive, Future, IValue, Linear, Model, Module, Tensor, load } = imports.GTensorJs;

const N_BYTES = 16 << 20;
const read = (path) => GLib.file_get_contents(path)[1];

/** Makes a call in GIO's form. Gives the result that its callback got. */
const ended = (owner, name, ...given) =>
    new Promise((resolve) => {
        owner[`${name}_async`](...given, null, null, (_source, result) => resolve(result));
    });

const finished = async (owner, name, ...given) =>
    owner[`${name}_finish`](await ended(owner, name, ...given));

const model = Model.new_from_file("relu.onnx");
const x = Tensor.ones([N_BYTES / 4]);
const text = "x".repeat(N_BYTES);
const variant = GLib.Variant.new_string(text);
const contents = { archive: read("x.safetensors"), model: read("weights.onnx") };

const WORKLOADS = {
    run_finish: () => finished(model, "run", { x }),
    run_values_finish: () => finished(model, "run_values", { x }),
    run_unfinished: () => ended(model, "run", { x }),
    image_finish: () => finished(Tensor, "new_from_image_gfile", "x.png", "rgba", 0),
    model_finish: () => finished(Model, "new_from_gfile", "weights.onnx"),
    async wait_finish() {
        const future = new Future();
        future.complete(x.clone());
        future.wait_finish(await new Promise((done) => future.wait_async(null, (_, r) => done(r))));
    },
    npy: () => load("x.npy").fill(1),
    npz: () => load("x.npz").x.fill(1),
    safetensors: () => load("x.safetensors").x.fill(1),
    mapped: () => load("x.safetensors", { mapped: true }).x.fill(1),
    archive_bytes: () => Archive.new_from_bytes(contents.archive).get_tensor("x"),
    model_file: () =>
        Model.new_from_file("weights.onnx")
            .run({ x: [1] })
            .y.release(),
    model_bytes: () => Model.new_from_bytes(contents.model),
    blob: () => IValue.new_blob("raw", contents.archive),
    string: () => IValue.new_string(text),
    variant: () => IValue.new_from_variant(variant),
    layer: () => new Linear().setup(2048, 2048),
    module_cycle() {
        const parent = new Module();
        parent.set_child("child", Object.assign(Linear.new(2048, 2048), { parent }));
    },
};

const [workload, iterations] = System.programArgs;
for (let i = 0; i < Number(iterations); i++) await WORKLOADS[workload]();
print(new TextDecoder().decode(read("/proc/self/status")).match(/VmHWM:\s*(\d+) kB/)[1] / 1000);
