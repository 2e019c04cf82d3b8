// A module's modes, its parameters as an object, and who holds its children.

import GTensor from "gi://GTensor?version=1.0";

import { extend } from "./calls.js";
import { orderedObject } from "./values.js";

const { Module, Sequential } = GTensor;
const { append } = Sequential.prototype;
const newSequential = Sequential.new;

/** Moves the reference to a child from C to JavaScript, whose collector can then find cycles. */
function holdChild(module, name) {
    // Only a property that is set by a string makes GJS keep the wrapper while C holds the module.
    module._heldChildren ??= new Map();
    const child = module.get_child(name);
    if (child === null) module._heldChildren.delete(name);
    else module._heldChildren.set(name, child);
    module.disown_child(name);
}

// Any kind of member may replace a child.
for (const setter of ["set_child", "set_parameter", "set_buffer"]) {
    const set = Module.prototype[setter];
    Module.prototype[setter] = function (...given) {
        set.apply(this, given);
        holdChild(this, given[0].name ?? given[0]);
        return true;
    };
}

Sequential.prototype.append = function (...given) {
    append.apply(this, given);
    holdChild(this, this.get_child_names().at(-1));
    return true;
};

Sequential.new = (...given) => {
    const chain = newSequential(...given);
    for (const name of chain.get_child_names()) holdChild(chain, name);
    return chain;
};

extend(Module.prototype, {
    train() {
        this.set_training(true);
        return this;
    },

    eval() {
        this.set_training(false);
        return this;
    },

    named_parameters() {
        const names = this.get_parameter_names();
        return orderedObject(names.map((name) => [name, this.get_parameter(name)]));
    },
});
