import GTensor from "gi://GTensor?version=1.0";

/** A ResNet of basic blocks. The names in the file say how many it has. */
export class ResNet {
    constructor(path) {
        this.weights = GTensor.Archive.new_from_file(path);
    }

    convolve(x, conv, norm, stride) {
        const get = (name) => this.weights.get_tensor(name);
        const filters = get(`${conv}.weight`);
        const padding = Math.floor(filters.get_size(-1) / 2);
        const parts = ["running_mean", "running_var", "weight", "bias"];
        return x
            .conv2d(filters, null, [stride], [padding], [1], 1)
            .batch_norm(...parts.map((part) => get(`${norm}.${part}`)), 1e-5);
    }

    runBlock(x, name, stride) {
        let y = this.convolve(x, `${name}.conv1`, `${name}.bn1`, stride).relu();
        y = this.convolve(y, `${name}.conv2`, `${name}.bn2`, 1);
        const shortcut =
            stride > 1
                ? this.convolve(x, `${name}.downsample.0`, `${name}.downsample.1`, stride)
                : x;
        return y.add(shortcut).relu();
    }

    run(images) {
        // From here on the activations stay in oneDNN's layouts.
        let x = GTensor.has_dnnl() ? images.to_dnnl() : images;
        x = this.convolve(x, "conv1", "bn1", 2).relu();
        x = x.max_pool2d([3], [2], [1], [1], false);
        for (let stage = 1; stage <= 4; stage++)
            for (let i = 0; this.weights.contains(`layer${stage}.${i}.conv1.weight`); i++)
                x = this.runBlock(x, `layer${stage}.${i}`, stage > 1 && i === 0 ? 2 : 1);
        return x
            .mean([2, 3], false)
            .linear(this.weights.get_tensor("fc.weight"), this.weights.get_tensor("fc.bias"));
    }
}
