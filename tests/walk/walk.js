// Calls every function of the GJS module with arguments of the wrong types. Each call is printed
// before it is made, so the last line names one that crashed.

import Gio from "gi://Gio";
import GLib from "gi://GLib";
import GObject from "gi://GObject";
import System from "system";

imports.searchPath.push(imports.gi.GTensorJs.PATH);
const gt = imports.GTensorJs;
const { Future, IValue, Linear, Model, Module, Optimizer, Storage, Tensor, tensor } = gt;

const SEARCH_STEPS = 20;

function released() {
    const result = tensor([1, 2]);
    result.release();
    return result;
}

function cycle() {
    const items = [1];
    items.push(items);
    return items;
}

function doneFuture() {
    const future = new Future();
    future.complete(1);
    return future;
}

/** It swells and fades, so that it passes for a voice. */
function buzz() {
    const sample = (_, i) => Math.sin(i / 5) * Math.sin((Math.PI * i) / 8000) ** 8;
    return tensor(Float32Array.from({ length: 8000 }, sample));
}

const TAME = [
    () =>
        tensor([
            [1, 2],
            [3, 4],
        ]),
    () => 1,
    () => "x",
    () => [1],
    () => 0,
    () => null,
];
const WRONG = [
    () => undefined,
    () => null,
    () => true,
    () => -1,
    () => 1.5,
    () => NaN,
    () => 1e300,
    () => 2 ** 63,
    () => -(2n ** 63n),
    () => 2n ** 70n,
    () => "",
    () => "a\0b",
    () => "\ud800",
    () => Symbol.iterator,
    () => () => 1,
    () => ({}),
    () => ({ x: null }),
    () => ({ x: new Storage() }),
    () => [],
    () => [null],
    () => ["x"],
    () => [1.5],
    () => [[1], 2],
    () => new Array(2),
    cycle,
    () => new Map([[1, 1]]),
    () => new Uint8Array(3),
    () => new DataView(new ArrayBuffer(1)),
    () => new Tensor(),
    released,
    () => [released()],
    () => Tensor.prototype,
    () => Object.create(Tensor.prototype),
    () => new GObject.Object(),
    () => [new Module()],
    () => new IValue(),
    () => new GLib.Bytes(null),
    () => new Gio.Task(),
    () => new Error("x"),
];
// How to make an instance that is more use than a bare one. A pending future would block.
const INSTANCES = {
    Tensor: TAME[0],
    IValue: () => IValue.from([1]),
    Future: doneFuture,
    Model: () => model,
    Port: () => model.get_inputs()[0],
    Optimizer: () => Optimizer.new_sgd(Linear.new(2, 2), 0.1),
};
const model = Model.new_from_file(System.programArgs[0]);
for (const [name, file] of Object.entries({
    Tokenizer: "bert",
    TextEmbedder: "bert",
    TextClassifier: "bert",
    TextGenerator: "llama",
    Transcriber: "whisper",
    Synthesizer: "voice",
    ImageClassifier: "vit",
    ObjectDetector: "detector.onnx",
    ImageFilter: "doubler.onnx",
}))
    INSTANCES[name] = () => gt[name].new_from_file(`${System.programArgs[1]}/${file}`);
Object.assign(INSTANCES, { TextTask: INSTANCES.TextEmbedder, ImageTask: INSTANCES.ImageFilter });
INSTANCES.Chat = INSTANCES.GenerationTask = () => gt.Chat.new(INSTANCES.TextGenerator());
INSTANCES.Message = () => INSTANCES.TextGenerator().complete_full("x");
Object.assign(INSTANCES, {
    Encoding: () => INSTANCES.Tokenizer().encode_full("x"),
    DecodeStream: () => gt.DecodeStream.new(INSTANCES.Tokenizer()),
    Prediction: () => INSTANCES.TextClassifier().classify("x")[0],
    Detection: () => INSTANCES.ObjectDetector().detect(Tensor.zeros([2, 2], gt.DType.UINT8))[0],
    Transcript: () => INSTANCES.Transcriber().transcribe(buzz()),
    Segment: () => INSTANCES.Transcript().get_item(0),
    AudioReader() {
        if (!GLib.file_test("buzz.wav", GLib.FileTest.EXISTS))
            buzz().save_audio_to_file("buzz.wav", 16000);
        return gt.AudioReader.new_from_file("buzz.wav");
    },
    QuantizedTensor: () => Tensor.ones([1, 32]).quantize(gt.Quantization.Q8_0),
});

// Lehmer's generator, since Math.random() takes no seed.
let state = 1;
function draw(limit) {
    state = (state * 48271) % 2147483647;
    return state % limit;
}

const show = (make) => make.name || String(make).slice(6).replace(/\s+/g, " ");

function attempt(label, call, makers) {
    print(`${label}(${makers.map(show).join(", ")})`);
    try {
        const result = call(...makers.map((make) => make()));
        if (result instanceof Promise) result.catch(() => {});
        return true;
    } catch {
        return false;
    }
}

/** Looks for a call that works, then puts each wrong value in each of its places. */
function walk(label, call) {
    let baseline = TAME.slice(0, attempt(label, call, []) ? 1 : 2);
    for (let step = 0; step < SEARCH_STEPS; step++) {
        const makers = Array.from({ length: 1 + draw(3) }, () => TAME[draw(TAME.length)]);
        if (attempt(label, call, makers)) {
            baseline = makers;
            break;
        }
    }
    for (const place of baseline.keys())
        for (const wrong of WRONG)
            attempt(
                label,
                call,
                baseline.map((make, i) => (i === place ? wrong : make)),
            );
    while (GLib.MainContext.default().iteration(false));
}

function walkMembers(label, holder, makeThis) {
    for (const [name, { value, get, set }] of Object.entries(
        Object.getOwnPropertyDescriptors(holder),
    ))
        for (const call of [value, get, set])
            if (typeof call === "function" && name !== "constructor" && !name.startsWith("_"))
                walk(`${label}.${name}`, (...given) => call.apply(makeThis(), given));
}

gt.set_num_threads(1);
for (const [name, value] of Object.entries(gt)) {
    if (typeof value !== "function") continue;
    if (!value.$gtype) {
        walk(name, value);
        continue;
    }
    walk(`new ${name}`, (properties) => new value(properties));
    walkMembers(name, value, () => value);
    walkMembers(`${name}.prototype`, value.prototype, INSTANCES[name] ?? (() => new value()));
}
