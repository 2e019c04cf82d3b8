// Frees native memory, which the garbage collector cannot see: at once in tidy(), and otherwise by
// collecting when enough has piled up. The library is polled, so nothing runs on another thread.

import GLib from "gi://GLib";
import GObject from "gi://GObject";
import GTensor from "gi://GTensor?version=1.0";
import System from "system";

const { IValue, Tensor, get_used_memory } = GTensor;
const [releaseTensor, releaseValue] = [Tensor, IValue].map((kind) => kind.prototype.release);

/** Growth that causes a collection, or half of what was alive if that is more. */
const MAX_NEW_BYTES = 128 << 20;
/** GJS takes quadratic time to drop its wrappers, however small their tensors are. */
const MAX_NEW_WRAPPERS = 10000;

let liveBytes = 0;
let newWrappers = 0;
let newForeignBytes = 0;

/** Objects that the script has had already. They belong to no later scope. */
const known = new WeakSet();
/** What the innermost tidy() will release. */
let scope = null;
const kept = new WeakSet();

/** Collects garbage if it is time to. */
export function relievePressure() {
    const used = get_used_memory();
    liveBytes = Math.min(liveBytes, used);
    const newBytes = used - liveBytes + newForeignBytes;
    if (newBytes < Math.max(MAX_NEW_BYTES, liveBytes / 2) && newWrappers < MAX_NEW_WRAPPERS) return;

    newWrappers = newForeignBytes = 0;
    System.gc();
    liveBytes = get_used_memory();
}

/** Counts native memory that is not the library's, such as that of a GLib.Bytes. */
export function countForeignBytes(count) {
    newForeignBytes += count;
}

/** Notes an object that the script passes in, since a call may give it back. */
export function markKnown(object) {
    known.add(object);
    return object;
}

/** Puts a new object in the current scope. */
export function track(object) {
    if (known.has(object)) return object;
    known.add(object);
    newWrappers++;
    if (scope !== null && (object instanceof Tensor || object instanceof IValue))
        scope.push(object);
    return object;
}

/** The size of a GLib.Bytes, a GLib.Variant or a pixbuf, whose typelib may not be loaded. */
function foreignSize(object) {
    if (object instanceof GLib.Bytes || object instanceof GLib.Variant) return object.get_size();
    return object?.rowstride ? object.rowstride * object.height : 0;
}

/** Tracks the objects in the result of a call. */
export function adopt(result) {
    // Calls that give these only read. One that gives true, such as a layer's setup(), may allocate.
    if (typeof result === "number" || typeof result === "string") return result;
    for (const item of Array.isArray(result) ? result : [result]) {
        if (item instanceof GObject.Object) track(item);
        if (!(item instanceof Tensor)) countForeignBytes(foreignSize(item));
    }
    relievePressure();
    return result;
}

/** The objects that can be reached from a value through JavaScript's own containers. */
function reachableFrom(root) {
    const found = new Set([root]);
    for (const object of found) {
        if (typeof object !== "object" || object === null) continue;
        if (object instanceof GObject.Object || ArrayBuffer.isView(object)) continue;
        const isCollection = object instanceof Map || object instanceof Set;
        const items = isCollection ? [...object.keys(), ...object.values()] : Object.values(object);
        for (const item of items) if (typeof item === "object") found.add(item);
    }
    return found;
}

export function keep(value) {
    for (const object of reachableFrom(value))
        if (object instanceof GObject.Object) kept.add(object);
    return value;
}

export function tidy(work) {
    const [outer, made] = [scope, []];
    let result;
    scope = made;
    try {
        result = work();
    } finally {
        scope = outer;
        const survivors = reachableFrom(result);
        for (const object of made) {
            if (survivors.has(object)) outer?.push(object);
            else if (!kept.has(object))
                (object instanceof Tensor ? releaseTensor : releaseValue).call(object);
        }
    }
    if (result instanceof Promise)
        throw new TypeError("tidy: the function must not be async or return a promise");
    return result;
}
