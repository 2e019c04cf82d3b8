// A classifier that also says where it saw each class. Nothing here knows of GTK.

import Gio from "gi://Gio";
import GLib from "gi://GLib";

imports.searchPath.push(imports.gi.GTensorJs.PATH);
const { Model, tensor, tidy } = imports.GTensorJs;

Gio._promisify(Gio.File.prototype, "load_contents_async");

const TOP = 5;
const LUMA = [[[0.299]], [[0.587]], [[0.114]]];

async function readBeside(file, name, cancellable) {
    const [bytes] = await file.get_parent().get_child(name).load_contents_async(cancellable);
    return bytes;
}

export class Network {
    /** The model needs the output “maps”, and two files beside it: see data/README.md. */
    static async load(file, cancellable) {
        const model = await Model.new_from_gfile_async(file, { cancellable });
        if (!model.get_outputs().some((port) => port.get_name() === "maps"))
            throw new Error("The model has no output “maps”");

        const lines = new TextDecoder().decode(await readBeside(file, "labels.txt", cancellable));
        // ImageNet lists a class's other names after commas.
        const labels = lines.split(/\r?\n/).map((line) => line.split(",")[0]);
        const settings = new GLib.KeyFile();
        settings.load_from_bytes(
            await readBeside(file, "input.ini", cancellable),
            GLib.KeyFileFlags.NONE,
        );
        return new Network(model, labels, settings);
    }

    constructor(model, labels, settings) {
        this.model = model;
        this.labels = labels;
        [this.input] = model.get_inputs();
        this.side = settings.get_integer("input", "crop");
        this.zoom = settings.get_integer("input", "shorter-side") / this.side;
        [this.mean, this.std] = ["mean", "std"].map((key) =>
            tensor(settings.get_double_list("input", key)).reshape([-1, 1, 1]),
        );
    }

    /**
     * Takes an RGBA image. Gives the square of it that the network saw, and the likeliest classes,
     * each with a label, a probability, and its heat over that square as a tensor from 0 to 1.
     */
    async classify(image, cancellable) {
        const [height, width] = image.shape;
        const side = Math.round(Math.min(height, width) / Math.max(this.zoom, 1));
        const crop = { x: (width - side) >> 1, y: (height - side) >> 1, side };

        const inputs = tidy(() => ({ [this.input.get_name()]: this.#prepare(image, crop) }));
        const outputs = await this.model.run_async(inputs, { cancellable });
        return { crop, classes: tidy(() => this.#rank(outputs.maps.at(0))) };
    }

    #resize(planes, options) {
        return planes.interpolate([this.side, this.side], "cubic", options);
    }

    #prepare(image, { x, y, side }) {
        const square = image.narrow(0, y, side).narrow(1, x, side).permute([2, 0, 1]);
        const rgba = this.#resize(square, { antialias: true }).div(255);
        let colors = rgba.slice(0, 3);
        if (this.input.get_sizes()[1] === 1) colors = colors.mul(LUMA).sum(0, { keepdim: true });
        // What is transparent becomes 0, which is the mean of the images that the network learnt.
        return colors.sub(this.mean).div(this.std).mul(rgba.at(3)).at(null);
    }

    /** A map holds a class's evidence at each place, and its mean is the class's logit. */
    #rank(maps) {
        const [probabilities, indices] = maps
            .mean([1, 2])
            .softmax()
            .topk(Math.min(TOP, maps.shape[0]));
        return indices.to_array().map((index, rank) => {
            const map = this.#resize(maps.at(index));
            // From the minimum, one place that speaks against the class would warm all the others.
            const heat = map.sub(map.mean()).relu();
            return {
                label: this.labels[index] || `Class ${index}`,
                probability: probabilities.at(rank).item(),
                heat: heat.div(heat.max().add(1e-6)),
            };
        });
    }
}
