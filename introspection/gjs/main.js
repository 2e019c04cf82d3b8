// GTensor for GJS, which extends the classes of gi://GTensor. The build joins this module and those
// that it imports into the script GTensorJs.js.

import GTensor from "gi://GTensor?version=1.0";

import { extend } from "./calls.js";
import "./model.js";
import "./modules.js";
import "./tasks.js";
import { toNative, toValue } from "./values.js";

export { load, load_async, save, save_async } from "./files.js";
export { keep, tidy } from "./memory.js";
export * from "./namespace.js";
export { no_grad, tensor } from "./tensors.js";

const { Future, IValue } = GTensor;

extend(IValue, { from: toValue });

extend(IValue.prototype, {
    to_native() {
        return toNative(this);
    },

    toString() {
        return this.to_string();
    },
});

// JavaScript takes anything with a then() for a promise. The one in C takes other arguments, and
// would run its function on whichever thread finishes the future.
// biome-ignore lint/suspicious/noThenProperty: this makes a future a proper thenable
Future.prototype.then = function (onFulfilled, onRejected) {
    return this.wait_async().then(onFulfilled, onRejected);
};
