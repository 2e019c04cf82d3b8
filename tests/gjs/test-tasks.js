import Gio from "gi://Gio";
import GLib from "gi://GLib";

import { assertEqual, assertRejects, assertThrows, runTests } from "./harness.js";

imports.searchPath.push(imports.gi.GTensorJs.PATH);
const gt = imports.GTensorJs;
const { ImageClassifier, ImageFilter, ObjectDetector, Tensor, TextClassifier, TextEmbedder } = gt;

const MODELS = `${GLib.getenv("GTENSOR_SOURCE")}/tests/tasks/models`;
const PHOTO = `${MODELS}/photo.png`;
const [, json] = GLib.file_get_contents(`${MODELS}/expected.json`);
const expected = JSON.parse(new TextDecoder().decode(json));

function assertClose(actual, numbers) {
    const values = JSON.parse(JSON.stringify(actual)).flat();
    const others = numbers.flat();
    const snapped = values.map((x, i) => (Math.abs(x - others[i]) < 1e-5 ? others[i] : x));
    assertEqual(snapped, others);
}

const byClass = (predictions) => predictions.sort((a, b) => a.index - b.index).map((p) => p.score);

await runTests({
    async embeddings() {
        const embedder = await TextEmbedder.new_from_gfile_async(`${MODELS}/bert`);
        assertClose(embedder.embed(expected.texts), expected.embeddings);
        assertClose(await embedder.embed_async(expected.texts[1]), expected.embeddings[1]);
    },

    "a precision by name"() {
        const embedder = TextEmbedder.new_from_file(`${MODELS}/bert`);
        embedder.precision = "int8";
        assertEqual(embedder.precision, gt.Precision.INT8);
        // Its layers are too narrow to be rounded.
        assertClose(embedder.embed(expected.texts), expected.embeddings);
    },

    async "a cut is signalled before the promise settles"() {
        const embedder = TextEmbedder.new_from_file(`${MODELS}/bert`);
        const cut = [];
        embedder.connect("truncated", (_, index, text) => cut.push([index, text]));
        embedder.maxLength = 4;
        await embedder.embed_async(["cat", "good dog ran"]);
        assertEqual(cut, [[1, "good dog ran"]]);
    },

    async "texts and pairs"() {
        const classifier = TextClassifier.new_from_file(`${MODELS}/bert`);
        assertEqual(classifier.labels, ["negative", "positive"]);
        assertClose(byClass(classifier.classify(expected.texts[0])), expected.scores[0]);
        assertClose(byClass(await classifier.classify_async("cat", "good dog")), expected.pairs[1]);
        const ranking = await classifier.rank_async("cat", expected.texts.slice(0, 2));
        assertClose(byClass(ranking), [expected.pairs[0][1], expected.pairs[1][1]]);
    },

    async "an image is a path, a file or a tensor"() {
        const classifier = ImageClassifier.new_from_file(`${MODELS}/vit`);
        for (const image of [
            PHOTO,
            Gio.File.new_for_path(PHOTO),
            Tensor.new_from_image_file(PHOTO),
        ]) {
            assertClose(byClass(classifier.classify(image)), expected.vit);
            assertClose(byClass(await classifier.classify_async(image)), expected.vit);
        }
    },

    "detections print themselves"() {
        const [cat] = ObjectDetector.new_from_file(`${MODELS}/detector.onnx`).detect(PHOTO);
        assertEqual(cat, { label: "cat", score: 0.75, index: 1, x: 2, y: 1, width: 4, height: 3 });
        assertEqual(`${cat}`, "cat: 0.7500, 4x3 at (2, 1)");
    },

    async "a filter with progress and cancelling"() {
        const filter = ImageFilter.new_from_file(`${MODELS}/doubler.onnx`);
        const heard = [];
        const result = await filter.apply_async(PHOTO, { progress: (part) => heard.push(part) });
        assertEqual([result.shape, heard.at(-1)], [[24, 32, 3], 1]);

        const cancellable = new Gio.Cancellable();
        cancellable.cancel();
        await assertRejects(filter.apply_async(PHOTO, { cancellable }), Gio.IOErrorEnum, "cancel");
    },

    "options are checked"() {
        const classifier = ImageClassifier.new_from_file(`${MODELS}/vit`);
        Object.assign(classifier, { fit: "pad", mean: 0.25, std: [1, 2, 4], top_k: 1 });
        assertEqual(
            [classifier.fit, classifier.mean, classifier.std, classifier.classify(PHOTO).length],
            [gt.ImageFit.PAD, [0.25, 0.25, 0.25], [1, 2, 4], 1],
        );
        assertThrows(() => (classifier.fit = "squeeze"), Error, "squeeze");
        assertThrows(() => (classifier.topK = "many"), TypeError, "top_k");
        assertThrows(() => (classifier.topK = -1), RangeError, "top_k");
        assertThrows(() => (classifier.crop_fraction = NaN), RangeError, "crop_fraction");
    },

    async "errors name the file"() {
        await assertRejects(
            TextEmbedder.new_from_gfile_async(`${MODELS}/vit`),
            gt.TensorError,
            "config.json",
        );
    },
});
