// A model's inputs and outputs as objects, by name.

import GTensor from "gi://GTensor?version=1.0";

import { entriesOf, nameInError } from "./arguments.js";
import { fromData } from "./arrays.js";
import "./calls.js";
import { markKnown, tidy, track } from "./memory.js";
import { orderedObject } from "./values.js";

const { IValue, Model, Port, Tag, Tensor } = GTensor;
const { profile, run_values, run_values_async } = Model.prototype;

/** Numbers and arrays take the port's dtype. */
function toInput(value, port) {
    if (value instanceof Tensor || value instanceof IValue) return markKnown(value);
    if (value === null) return IValue.new_none();
    const options = { dtype: port?.get_dtype(), mustFit: port !== undefined };
    const toTensor = (data) => (data instanceof Tensor ? data : track(fromData(data, options)));
    if (port?.get_tag() !== Tag.LIST || !Array.isArray(value)) return toTensor(value);
    return IValue.new_list(Tag.TENSOR, value.map(toTensor));
}

/** Calls one of the model's methods. The tensors that the inputs need last only for the call. */
function callWithInputs(model, method, inputs, rest) {
    const all = [...model.get_inputs(), ...model.get_overridable_inputs()];
    const ports = new Map(all.map((port) => [port.get_name(), port]));
    const convert = ([name, value]) => {
        try {
            return [name, toInput(value, ports.get(name))];
        } catch (error) {
            throw nameInError(error, `input “${name}”`);
        }
    };
    // In an array, since tidy() refuses a promise.
    return tidy(() => [
        method.call(model, Object.fromEntries(entriesOf(inputs).map(convert)), ...rest),
    ])[0];
}

/** The values are released, so that releasing an output frees it. */
function toOutputs(model, values) {
    const entries = model.get_outputs().map((port, i) => [port.get_name(), values[i].to_native()]);
    for (const value of values) value.release();
    return orderedObject(entries);
}

async function runAsync(model, inputs, rest) {
    return toOutputs(model, await callWithInputs(model, run_values_async, inputs, rest));
}

Port.prototype.toString = function () {
    return `${this.get_name()}: ${this.to_string()}`;
};

Object.assign(Model.prototype, {
    run(inputs, ...rest) {
        return toOutputs(this, callWithInputs(this, run_values, inputs ?? {}, rest));
    },

    run_async(inputs, ...rest) {
        const hasCallback = rest.length === 3;
        return hasCallback
            ? callWithInputs(this, run_values_async, inputs ?? {}, rest)
            : runAsync(this, inputs ?? {}, rest);
    },

    profile(inputs, ...rest) {
        return callWithInputs(this, profile, inputs ?? {}, rest);
    },
});
Model.prototype.run_by_name = Model.prototype.run;
Model.prototype.run_by_name_async = Model.prototype.run_async;
