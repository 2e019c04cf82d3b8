imports.searchPath.push(imports.gi.GTensorJs.PATH);
const { has_dnnl, load } = imports.GTensorJs;

/** A ResNet of basic blocks, built from operators. The names in the file say how many it has. */
export class ResNet {
    constructor(path) {
        this.weights = load(path);
    }

    convolve(x, conv, norm, stride = 1) {
        const filters = this.weights[`${conv}.weight`];
        const parts = ["running_mean", "running_var", "weight", "bias"];
        return x
            .conv2d(filters, { stride, padding: filters.shape.at(-1) >> 1 })
            .batch_norm(...parts.map((part) => this.weights[`${norm}.${part}`]));
    }

    runBlock(x, name, stride) {
        let y = this.convolve(x, `${name}.conv1`, `${name}.bn1`, stride).relu();
        y = this.convolve(y, `${name}.conv2`, `${name}.bn2`);
        const shortcut =
            stride > 1
                ? this.convolve(x, `${name}.downsample.0`, `${name}.downsample.1`, stride)
                : x;
        return y.add(shortcut).relu();
    }

    run(images) {
        // From here on the activations stay in oneDNN's layouts.
        let x = has_dnnl() ? images.to_dnnl() : images;
        x = this.convolve(x, "conv1", "bn1", 2).relu();
        x = x.max_pool2d(3, { stride: 2, padding: 1 });
        for (let stage = 1; stage <= 4; stage++)
            for (let i = 0; `layer${stage}.${i}.conv1.weight` in this.weights; i++)
                x = this.runBlock(x, `layer${stage}.${i}`, stage > 1 && i === 0 ? 2 : 1);
        return x.mean([2, 3]).linear(this.weights["fc.weight"], this.weights["fc.bias"]);
    }
}
