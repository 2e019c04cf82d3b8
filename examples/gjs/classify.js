// Prints the likeliest classes of images: gjs -m classify.js MODEL_FOLDER IMAGE...

import GLib from "gi://GLib";
import GTensor from "gi://GTensor?version=1.0";
import System from "system";

import { ResNet } from "./resnet.js";

const { DType, ImageMode, Interpolation, Tensor } = GTensor;
const TOP = 5;

/** Scales an image's shorter side, crops its centre and normalises it, as a batch of one. */
function readInput(path, settings) {
    const [mean, std] = ["mean", "std"].map((key) => settings.get_double_list("input", key));
    const [side, crop] = ["shorter-side", "crop"].map((key) => settings.get_integer("input", key));

    const mode = mean.length === 1 ? ImageMode.GRAY : ImageMode.RGB;
    let image = Tensor.new_from_image_file(path, mode).permute([2, 0, 1]);
    const original = image.get_sizes().slice(1);
    const sizes = original.map((size) => Math.floor((size * side) / Math.min(...original)));
    image = image.interpolate(sizes, Interpolation.CUBIC, true, false);
    sizes.forEach((size, i) => {
        // Half the margin, with ties to even as in torchvision.
        const margin = size - crop;
        image = image.narrow(i + 1, (margin >> 1) + Number(margin % 4 === 3), crop);
    });

    const perChannel = (values) =>
        Tensor.new_from_doubles(values, [values.length, 1, 1], DType.FLOAT32);
    image = image.cast(DType.FLOAT32).div(Tensor.new_scalar(255));
    return image.sub(perChannel(mean)).div(perChannel(std)).unsqueeze(0);
}

function main(folder, ...paths) {
    const network = new ResNet(`${folder}/model.safetensors`);
    const [, text] = GLib.file_get_contents(`${folder}/labels.txt`);
    const labels = new TextDecoder().decode(text).split("\n");
    const settings = new GLib.KeyFile();
    settings.load_from_file(`${folder}/input.ini`, GLib.KeyFileFlags.NONE);

    for (const path of paths) {
        const start = GLib.get_monotonic_time();
        const logits = network.run(readInput(path, settings));
        const [scores, classes] = logits.softmax(-1).topk(TOP, -1, true);
        const milliseconds = (GLib.get_monotonic_time() - start) / 1000;

        print(`${GLib.path_get_basename(path)} (${milliseconds.toFixed(1)} ms)`);
        const indices = classes.to_ints();
        scores.to_doubles().forEach((score, i) => {
            print(`  ${(score * 100).toFixed(1).padStart(5)}%  ${labels[indices[i]]}`);
        });
        // The collector cannot see how large the activations are, so it would wait too long.
        System.gc();
    }
}

try {
    if (System.programArgs.length < 2) throw new Error("Usage: classify.js MODEL_FOLDER IMAGE...");
    main(...System.programArgs);
} catch (error) {
    printerr(error.message);
    System.exit(1);
}
