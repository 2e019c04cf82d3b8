// IValue from and to JavaScript's own values.

import GLib from "gi://GLib";
import GObject from "gi://GObject";
import GTensor from "gi://GTensor?version=1.0";

import { describe, fromData, isTypedArray, isWhole, narrowBigInt } from "./arrays.js";
import { tidy, track } from "./memory.js";

const { AliasMap, IValue, Tag } = GTensor;

/** The tags whose payload is an object. Each has a new_NAME() and a get_NAME(). */
const OBJECT_TAGS = new Map([
    ["tensor", GTensor.Tensor],
    ["storage", GTensor.Storage],
    ["generator", GTensor.Generator],
    ["quantizer", GTensor.Quantizer],
    ["future", GTensor.Future],
    ["rref", GTensor.RRef],
    ["foreign", GObject.Object],
]);

const GETTERS = new Map(
    ["bool", "double", "string", ...OBJECT_TAGS.keys()].map((name) => [
        Tag[name.toUpperCase()],
        `get_${name}`,
    ]),
);

export const isPlainObject = (value) =>
    typeof value === "object" &&
    value !== null &&
    [Object.prototype, null].includes(Object.getPrototypeOf(value));

/** An object whose keys come in the order given, even those that look like array indices. */
export function orderedObject(entries) {
    const object = Object.fromEntries(entries);
    const keys = entries.map(([key]) => key);
    if (Object.keys(object).every((key, i) => key === keys[i])) return object;
    return new Proxy(object, {
        ownKeys: () => [
            ...new Set([
                ...keys.filter((key) => Object.hasOwn(object, key)),
                ...Reflect.ownKeys(object),
            ]),
        ],
    });
}

function leafToValue(native) {
    if (native === null || native === undefined) return IValue.new_none();
    if (typeof native === "boolean") return IValue.new_bool(native);
    if (typeof native === "string") return IValue.new_string(native);
    if (typeof native === "bigint" || isWhole(native)) return IValue.new_int(native);
    if (typeof native === "number") return IValue.new_double(native);
    if (isTypedArray(native)) return IValue.new_tensor(track(fromData(native)));
    if (native instanceof GLib.Variant) return IValue.new_from_variant(native);
    if (native instanceof IValue) return native;
    for (const [name, kind] of OBJECT_TAGS)
        if (native instanceof kind) return IValue[`new_${name}`](native);
    throw new TypeError(`an IValue cannot hold ${describe(native)}`);
}

/** `made` has each container's value, or null while that is being filled. */
function convertNative(native, made) {
    const isDict = native instanceof Map || isPlainObject(native);
    if (!isDict && !Array.isArray(native)) return leafToValue(native);
    if (made.get(native) === null)
        throw new TypeError("a container that holds itself would never be freed");
    if (made.has(native)) return made.get(native);

    made.set(native, null);
    const convert = (item) => convertNative(item, made);
    const value = isDict
        ? IValue.new_dict()
        : IValue.new_list(Tag.ANY, Array.from(native, convert));
    if (isDict)
        for (const [key, item] of native instanceof Map ? native : Object.entries(native))
            value.put(convert(key), convert(item));
    made.set(native, value);
    return value;
}

export const toValue = (native) => tidy(() => convertNative(native, new Map()));

/** Converts the containers of one value, each once, so that sharing and cycles are kept. */
class Unpacker {
    #indices = new AliasMap();
    #values = [];
    #natives = [];

    unpack(value) {
        const tag = value.get_tag();
        if (GETTERS.has(tag)) return value[GETTERS.get(tag)]();
        if (tag === Tag.NONE) return null;
        // get_int() would round.
        if (tag === Tag.INT) return narrowBigInt(BigInt(value.to_string()));
        if (tag === Tag.TUPLE) return value.get_elements().map((item) => this.unpack(item));
        if (tag !== Tag.LIST && tag !== Tag.DICT) return value;

        const index = this.#indices.lookup(value);
        if (index !== null) return this.#natives[index.get_int()];
        return tag === Tag.LIST ? this.#unpackList(value) : this.#unpackDict(value);
    }

    #remember(value, native) {
        this.#values.push(value);
        this.#indices.put(value, IValue.new_int(this.#natives.push(native) - 1));
        return native;
    }

    #unpackList(value) {
        const list = this.#remember(value, []);
        for (const item of value.get_elements()) list.push(this.unpack(item));
        return list;
    }

    #unpackDict(value) {
        const keys = value.get_keys().map((key) => this.unpack(key));
        const hasNames = keys.every((key) => typeof key === "string");
        const dict = this.#remember(
            value,
            hasNames ? orderedObject(keys.map((key) => [key])) : new Map(),
        );
        for (const [i, element] of value.get_elements().entries()) {
            if (hasNames) dict[keys[i]] = this.unpack(element);
            else dict.set(keys[i], this.unpack(element));
        }
        return dict;
    }

    /** Lets go of the containers, which would otherwise wait for the collector. */
    close() {
        for (const value of this.#values) this.#indices.remove(value);
    }
}

export function toNative(value) {
    return tidy(() => {
        const unpacker = new Unpacker();
        const native = unpacker.unpack(value);
        unpacker.close();
        return native;
    });
}
