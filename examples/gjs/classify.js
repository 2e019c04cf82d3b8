// Prints the likeliest classes of images: gjs -m classify.js MODEL IMAGE...
//
// MODEL is an image classifier's folder, or its ONNX file.

import GLib from "gi://GLib";
import System from "system";

imports.searchPath.push(imports.gi.GTensorJs.PATH);
const { ImageClassifier } = imports.GTensorJs;

try {
    const [model, ...paths] = System.programArgs;
    if (paths.length === 0) throw new Error("Usage: classify.js MODEL IMAGE...");

    const classifier = ImageClassifier.new_from_file(model);
    for (const path of paths) {
        const start = GLib.get_monotonic_time();
        const best = classifier.classify(path);
        const milliseconds = (GLib.get_monotonic_time() - start) / 1000;

        print(`${GLib.path_get_basename(path)} (${milliseconds.toFixed(1)} ms)`);
        for (const { label, score } of best)
            print(`  ${(score * 100).toFixed(1).padStart(5)}%  ${label}`);
    }
} catch (error) {
    printerr(error.message);
    System.exit(1);
}
