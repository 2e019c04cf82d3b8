// Replaces each introspected function with one that takes JavaScript's own values and tracks what it
// returns. An async one gives a promise.

import GTensor from "gi://GTensor?version=1.0";

import { makeBinder } from "./arguments.js";
import { adopt, markKnown, relievePressure } from "./memory.js";
import { SIGNATURES } from "./signatures.js";

function wrapCall(call, { name, params, isMethod }) {
    const bind = makeBinder(name, params);
    return function (...given) {
        if (isMethod) markKnown(this);
        return adopt(call.apply(this, bind(given, this)));
    };
}

function wrapFinish(finish) {
    return function (result) {
        return adopt(finish.call(this, result));
    };
}

function wrapAsyncCall(start, finish, { name, params }) {
    const bind = makeBinder(name, params);
    return function (...given) {
        // An earlier callback may have left its result unclaimed.
        relievePressure();
        // GIO's own form, with every argument and then a callback.
        if (given.length === params.length + 1 && typeof given.at(-1) === "function")
            return start.call(this, ...bind(given.slice(0, -1), this), given.at(-1));

        return new Promise((resolve) => {
            start.call(this, ...bind(given, this), (_source, result) => resolve(result));
        }).then((result) => finish.call(this, result));
    };
}

for (const signature of SIGNATURES) {
    const { owner, name, isMethod, finish } = signature;
    const scope = owner === null ? GTensor : GTensor[owner];
    const holder = isMethod ? scope.prototype : scope;
    if (finish) holder[finish] = wrapFinish(holder[finish]);
    holder[name] = finish
        ? wrapAsyncCall(holder[name], holder[finish], signature)
        : wrapCall(holder[name], signature);
}

/** Adds methods and getters that, like a class's own, are not enumerable. */
export function extend(target, members) {
    const descriptors = Object.getOwnPropertyDescriptors(members);
    for (const key of Reflect.ownKeys(descriptors))
        Object.defineProperty(target, key, { ...descriptors[key], enumerable: false });
}
