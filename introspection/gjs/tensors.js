// What a tensor has in JavaScript beyond its introspected methods.

import GTensor from "gi://GTensor?version=1.0";

import { makeBinder } from "./arguments.js";
import { describe, fromData, isList, toNested, toTypedArray } from "./arrays.js";
import { extend } from "./calls.js";
import { adopt, relievePressure } from "./memory.js";

const { Tensor, TensorError } = GTensor;

const bindTensor = makeBinder("tensor", [
    { name: "data", type: "data" },
    { name: "dtype", type: "DType", fallback: GTensor.DType.DEFAULT },
    { name: "sizes", type: "int[]", fallback: null },
    { name: "read_only", type: "bool", fallback: false },
]);

export function tensor(...given) {
    const [data, dtype, sizes, isReadOnly] = bindTensor(given);
    return adopt(fromData(data, { dtype, sizes, isReadOnly }));
}

const { compute_gradients } = Tensor.prototype;
const bindGradients = makeBinder("compute_gradients", [
    { name: "inputs", type: "Tensor[]" },
    { name: "gradient", type: "Tensor", fallback: null },
    { name: "retain_graph", type: "bool", fallback: false },
    { name: "create_graph", type: "bool", fallback: false },
]);

Tensor.prototype.compute_gradients = function (...given) {
    const [inputs, gradient, retains, creates] = bindGradients(given, this);
    return creates
        ? this.record_gradients(inputs, gradient)
        : compute_gradients.call(this, inputs, gradient, retains);
};

export function no_grad(work) {
    const wasEnabled = GTensor.set_grad_enabled(false);
    let result;
    try {
        result = work();
    } finally {
        GTensor.set_grad_enabled(wasEnabled);
    }
    if (result instanceof Promise)
        throw new TypeError("no_grad: the function must not be async or return a promise");
    return result;
}

/** The text and the tensors that index() takes. */
function toSubscript(items) {
    const tensors = [];
    const parts = items.map((item) => {
        if (item === null) return "None";
        if (Number.isSafeInteger(item) || typeof item === "bigint" || typeof item === "string")
            return item;
        if (!(item instanceof Tensor || isList(item)))
            throw new TypeError(
                `an index must be an integer, a string, null, an array or a tensor, not ${describe(item)}`,
            );
        tensors.push(item);
        return "?";
    });
    return [parts.join(", "), tensors];
}

/** Reading makes no wrapper that is tracked, but it does make garbage. */
function read(convert, tensor) {
    const result = convert(tensor);
    relievePressure();
    return result;
}

extend(Tensor.prototype, {
    get shape() {
        return this.get_sizes();
    },

    get dtype() {
        return GTensor.dtype_get_name(this.get_dtype());
    },

    get requires_grad() {
        return this.get_requires_grad();
    },

    set requires_grad(requiresGrad) {
        this.set_requires_grad(requiresGrad);
    },

    get grad() {
        return this.get_grad();
    },

    set grad(grad) {
        this.set_grad(grad);
    },

    at(...items) {
        return this.index(...toSubscript(items));
    },

    set_at(...itemsAndValue) {
        return this.index_put(...toSubscript(itemsAndValue.slice(0, -1)), itemsAndValue.at(-1));
    },

    slice(start = 0, end = Infinity) {
        const limit = Number.MAX_SAFE_INTEGER;
        const clamp = (bound) =>
            Math.abs(Number(bound)) === Infinity ? Math.sign(bound) * limit : bound;
        return this.slice_dim(0, clamp(start), clamp(end));
    },

    *[Symbol.iterator]() {
        for (let i = 0; i < this.get_size(0); i++) yield this.select(0, i);
    },

    to_typed_array() {
        return read(toTypedArray, this);
    },

    to_array() {
        return read(toNested, this);
    },

    item() {
        const { shape } = this;
        if (this.get_numel() === 1) return [this.to_array()].flat(shape.length)[0];
        const message = `item: a tensor of sizes [${shape.join(", ")}] is not one number`;
        throw new TensorError({ code: TensorError.SHAPE, message });
    },

    // So that a + b cannot quietly join two strings.
    valueOf() {
        return this.item();
    },

    toJSON() {
        return this.to_array();
    },

    toString() {
        return this.to_string();
    },
});
