// Only type-checked. Each marked line must be refused.

import type { Future, IValue, Tensor } from "gtensor";

declare const imports: any;

imports.searchPath.push(imports.gi.GTensorJs.PATH);
const gt: typeof import("gtensor") = imports.GTensorJs;

const x: Tensor = gt.tensor(
    [
        [1, 2],
        [3, 4],
    ],
    { dtype: "float64" },
);
const sizes: number[] = x.add(1).mul([1, 2]).sum(0, { keepdim: true }).shape;
const [values, indices]: [Tensor, Tensor] = x.topk(1);
const rows: Tensor[] = [...x.at("::2", null, indices), ...values.split(1)];
const kept: { y: Tensor } = gt.tidy(() => ({ y: gt.Tensor.zeros(sizes, gt.DType.INT8) }));
x.set_at(0, ":", 5n);
x.conv2d(kept.y, { stride: 2, padding: [1, 0] })
    .gelu("tanh")
    .var();

const model = await gt.Model.new_from_gfile_async("model.onnx", {
    progress: (done) => done.toFixed(),
});
const { logits } = await model.run_async({ images: x, ids: [[1, 2]] }, { cancellable: null });
const name: string = model.get_outputs()[0].get_name();
await gt.save_async(
    "out.npz",
    { [name]: logits.softmax(), first: rows[0] },
    { format: "npz_deflated" },
);

const future: Future = gt.Future.new();
future.complete({ step: 1 });
const value: IValue = await future;
gt.IValue.from([value]).to_native();
gt.SparseCooTensor.new([[0]], [1], 3).to_dense();

const percent: number = x.item() * 100 + x.to_typed_array()[0] * 100;
x.to_array().map((element) => element * percent);
x.to_array<number[][]>().map((row) => row.map((element) => element.toFixed()));
const large: bigint = x.item();
const ids: BigInt64Array = x.to_typed_array();
(await gt.load_async("in.npz"))["a"].add(large).add(ids).add(value.to_native().step);
(await gt.load_async("in.npy")).sum().add(gt.load<Tensor>(name)).add(gt.load(name).a);
const either = gt.load(name);
(either instanceof gt.Tensor ? either : either.a).sum();

const chat = gt.Chat.new(await gt.TextGenerator.new_from_gfile_async("model.gguf"));
chat.json_schema = { type: "string" };
chat.systemPrompt = null;
chat.connect("text-added", (_chat, text, reply) => text.length + reply.reply_tokens);
(await chat.send_async("Hello")).trim();
[...chat].filter((message) => message.stop_reason === gt.StopReason.MAX_TOKENS);

chat.connect("items-changed", (_chat, position, _removed, added) => position + added);
new gt.Chat({ generator: chat.generator, max_tokens: 20 }).connect("notify::busy", ({ busy }) => busy);
const folder = await new gt.Hub({ offline: true, token: null }).fetch_async("org/name");
gt.TextEmbedder.new_from_file(folder).connect("truncated", (_task, index, text) => text[index]);

const transcriber = await gt.Transcriber.new_from_gfile_async("whisper", "int8");
transcriber.language = null;
transcriber.connect("segment-added", (_transcriber, segment) => segment.end - segment.start);
[...(await transcriber.transcribe_async("talk.mp3"))].map((segment) => segment.text.trim());
const voice = gt.Synthesizer.new_from_file("voice.onnx");
voice.connect("sentence-added", (_voice, samples) => transcriber.transcribe(samples, voice.sampleRate));
gt.AudioReader.new_from_file("talk.mp3").read().save_audio_to_file("talk.flac", 16000);

try {
    x.reshape(3);
} catch (error) {
    if (error instanceof gt.TensorError) error.matches(gt.TensorError, gt.TensorError.SHAPE);
}

// @ts-expect-error
x.item().length;
// @ts-expect-error
gt.load("in.npz").a.no_such_method();
// @ts-expect-error
x.add("1");
// @ts-expect-error
x.sum({ axis: 0 });
// @ts-expect-error
x.cast("float");
// @ts-expect-error
x.transpose(0);
// @ts-expect-error
model.run({}).logits.no_such_method();
