// Prints the likeliest classes of images: gjs -m classify.js MODEL IMAGE...
//
// MODEL is an ONNX image classifier. data/README.md describes the files that may lie beside it.

import GLib from "gi://GLib";
import System from "system";

imports.searchPath.push(imports.gi.GTensorJs.PATH);
const { DType, Model, Tensor, tensor, tidy } = imports.GTensorJs;

const TOP = 5;
const GRAY_DEFAULTS = "[input]\ncrop=224\nshorter-side=0\nmean=0\nstd=1\n";
const COLOR_DEFAULTS = `${GRAY_DEFAULTS}mean=0.485;0.456;0.406\nstd=0.229;0.224;0.225\n`;

/** Gives an empty text if there is no such file. */
function readBeside(modelPath, name) {
    const path = GLib.build_filenamev([GLib.path_get_dirname(modelPath), name]);
    if (!GLib.file_test(path, GLib.FileTest.EXISTS)) return "";
    const decoder = new TextDecoder("utf-8", { fatal: true });
    return decoder.decode(GLib.file_get_contents(path)[1]).replace(/^\uFEFF/, "");
}

function perChannel(settings, key) {
    const values = settings.get_double_list("input", key);
    if (![1, 3].includes(values.length))
        throw new Error(`input.ini: “${key}” must be one number, or three.`);
    return tensor(values).reshape([-1, 1, 1]);
}

class Classifier {
    constructor(path) {
        this.model = Model.new_from_file(path);
        const inputs = this.model.get_inputs();
        if (
            inputs.length !== 1 ||
            inputs[0].get_rank() !== 4 ||
            this.model.get_outputs().length === 0
        )
            throw new Error(
                "The model is not an image classifier: it must take one input of rank 4.",
            );

        [this.input] = inputs;
        const [batch, ...sizes] = this.input.get_sizes();
        this.batch = Math.max(batch, 1);
        this.isChannelsLast = [1, 3].includes(sizes[2]) && ![1, 3].includes(sizes[0]);
        this.isGray = (this.isChannelsLast ? sizes.pop() : sizes.shift()) === 1;
        this.labels = readBeside(path, "labels.txt").split(/\r?\n/);
        this.readSettings(path, sizes);
    }

    /** Of the model's height and width, those that are fixed overrule the file. */
    readSettings(path, sides) {
        const settings = new GLib.KeyFile();
        const text = (this.isGray ? GRAY_DEFAULTS : COLOR_DEFAULTS) + readBeside(path, "input.ini");
        settings.load_from_bytes(new TextEncoder().encode(text), GLib.KeyFileFlags.NONE);

        this.crop = sides.map((side) => (side > 0 ? side : settings.get_integer("input", "crop")));
        this.shorterSide = Math.max(settings.get_integer("input", "shorter-side"), ...this.crop);
        [this.mean, this.std] = [perChannel(settings, "mean"), perChannel(settings, "std")];
        if (!this.mean.div(this.std).isfinite().all().item())
            throw new Error("input.ini: “mean” must be finite, and “std” must be other than 0.");
    }

    /** Scales an image's shorter side, crops its centre and normalises it, as a batch. */
    readInput(path) {
        let image = Tensor.new_from_image_file(path, this.isGray ? "gray" : "rgb").permute([
            2, 0, 1,
        ]);
        const original = image.shape.slice(1);
        const sizes = original.map((size) =>
            Math.floor((size * this.shorterSide) / Math.min(...original)),
        );
        image = image.interpolate(sizes, "cubic", { antialias: true });
        this.crop.forEach((crop, i) => {
            // Half the margin, with ties to even as in torchvision.
            const margin = sizes[i] - crop;
            image = image.narrow(i + 1, (margin >> 1) + Number(margin % 4 === 3), crop);
        });

        const dtype = this.input.get_dtype();
        if (dtype !== DType.UINT8) image = image.div(255).sub(this.mean).div(this.std);
        if (this.isChannelsLast) image = image.permute([1, 2, 0]);
        return image.expand([this.batch, ...image.shape]).cast(dtype);
    }

    /** The likeliest labels, each with its probability. */
    classify(path) {
        const [output] = Object.values(
            this.model.run({ [this.input.get_name()]: this.readInput(path) }),
        );
        let scores = output.reshape([this.batch, -1]).at(0).cast("float32");
        // Some models end with a softmax of their own.
        if (scores.min().item() < 0 || Math.abs(scores.sum().item() - 1) >= 0.01)
            scores = scores.softmax();

        const [best, classes] = scores
            .topk(Math.min(TOP, scores.shape[0]))
            .map((each) => each.to_array());
        return classes.map((index, i) => [this.labels[index] || `class ${index}`, best[i]]);
    }
}

function main(modelPath, ...paths) {
    const classifier = new Classifier(modelPath);
    for (const path of paths) {
        const start = GLib.get_monotonic_time();
        const ranking = tidy(() => classifier.classify(path));
        const milliseconds = (GLib.get_monotonic_time() - start) / 1000;

        print(`${GLib.path_get_basename(path)} (${milliseconds.toFixed(1)} ms)`);
        for (const [label, score] of ranking)
            print(`  ${(score * 100).toFixed(1).padStart(5)}%  ${label}`);
    }
}

try {
    if (System.programArgs.length < 2) throw new Error("Usage: classify.js MODEL IMAGE...");
    main(...System.programArgs);
} catch (error) {
    printerr(error.message);
    System.exit(1);
}
