// A module's modes, and its parameters as an object.

import GTensor from "gi://GTensor?version=1.0";

import { extend } from "./calls.js";
import { orderedObject } from "./values.js";

extend(GTensor.Module.prototype, {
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
