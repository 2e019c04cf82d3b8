// A classifier that also says where it saw each class. Nothing here knows of GTK.
//
// It covers one patch of the photo after another, and sees how far each class's logit falls (Zeiler
// and Fergus, 2014). That needs nothing from inside the network, so any classifier will do.

imports.searchPath.push(imports.gi.GTensorJs.PATH);
const { ImageFit, tensor, tidy } = imports.GTensorJs;

const TOP = 5;
/** A patch covers a cell of a grid of this side, and reaches one cell further each way. */
const GRID = 10;
const HEAT_SIDE = 224;

/** The pixels that a cell's patch covers, of the `length` that begin at `start`, as a slice. */
function span(cell, start, length) {
    const edge = (line) => start + Math.round((Math.min(Math.max(line, 0), GRID) * length) / GRID);
    return `${edge(cell - 1)}:${edge(cell + 2)}`;
}

/** Turns a grid of falls into a smooth map from 0 to 1. */
function toHeat(falls) {
    const map = tensor(falls).reshape([GRID, GRID]).interpolate([HEAT_SIDE, HEAT_SIDE], "cubic");
    // From the minimum, one place that speaks against the class would warm all the others.
    const heat = map.sub(map.mean()).relu();
    return heat.div(heat.max().add(1e-6));
}

export class HeatMapper {
    constructor(classifier) {
        this.classifier = classifier;
        this.scoreFunction = classifier.score_function;
    }

    /** Takes an RGBA image. Gives the rectangle that the network saw, and the likeliest classes. */
    async classify(image, { cancellable } = {}) {
        const photo = tidy(() => this.#flatten(image));
        const running = this.#run(photo, this.scoreFunction, TOP, cancellable);
        const best = await running.finally(() => photo.release());
        const classes = best.map(({ label, index, score }) => ({
            // ImageNet lists a class's other names after commas.
            label: label.split(",")[0] || `Class ${index}`,
            index,
            probability: score,
        }));
        return { crop: this.#findCrop(...image.shape.slice(0, 2)), classes };
    }

    /** For each class that classify() gave, its heat over the crop, as a tensor from 0 to 1. */
    async findHeats(image, { crop, classes }, { cancellable, progress } = {}) {
        const photo = tidy(() => this.#flatten(image));
        const measuring = this.#measureFalls(photo, crop, classes, cancellable, progress);
        const falls = await measuring.finally(() => photo.release());
        return tidy(() => falls.map(toHeat));
    }

    /** A call keeps the properties that it started with, so calls may overlap. */
    #run(photo, score_function, top_k, cancellable) {
        Object.assign(this.classifier, { score_function, top_k });
        return this.classifier.classify_async(photo, { cancellable });
    }

    /** A classifier ignores alpha. What is transparent gets the mean of the images that it learnt. */
    #flatten(image) {
        const alpha = image.at(":", ":", "3:").div(255);
        const backdrop = tensor(this.classifier.mean).mul(255).clip(0, 255);
        return image
            .at(":", ":", ":3")
            .sub(backdrop)
            .mul(alpha)
            .add(backdrop)
            .round()
            .cast("uint8");
    }

    #findCrop(...sizes) {
        const { fit, crop_fraction, input_height, input_width } = this.classifier;
        const input = [input_height || sizes[0], input_width || sizes[1]];
        const scale = Math.min(sizes[0] / input[0], sizes[1] / input[1]);
        const [height, width] = sizes.map((size, d) => {
            const seen = (fit === ImageFit.CROP ? input[d] * scale : size) * crop_fraction;
            return Math.min(Math.max(Math.round(seen), 1), size);
        });
        return { x: (sizes[1] - width) >> 1, y: (sizes[0] - height) >> 1, width, height };
    }

    /** For each of the classes, how far its logit falls under each patch. */
    async #measureFalls(photo, { x, y, width, height }, classes, cancellable, progress) {
        const findLogits = async (image) => {
            const all = await this.#run(image, "none", 0, cancellable);
            const logits = new Map(all.map(({ index, score }) => [index, score]));
            return classes.map(({ index }) => logits.get(index));
        };
        const whole = await findLogits(photo);
        const falls = classes.map(() => []);
        const color = tidy(() => photo.mean([0, 1]).round().cast("uint8"));

        for (let cell = 0; cell < GRID ** 2; cell++) {
            const patch = [span(Math.floor(cell / GRID), y, height), span(cell % GRID, x, width)];
            const covered = photo.clone();
            covered.set_at(...patch, color);
            const logits = await findLogits(covered).finally(() => covered.release());
            for (const [rank, logit] of logits.entries()) falls[rank].push(whole[rank] - logit);
            progress?.((cell + 1) / GRID ** 2);
        }
        color.release();
        return falls;
    }
}
