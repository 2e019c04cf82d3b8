// Checks and converts a call's arguments, and fills in the defaults. Left to itself, GJS would turn
// most wrong values into 0.

import Gio from "gi://Gio";
import GLib from "gi://GLib";
import GTensor from "gi://GTensor?version=1.0";

import { describe, fromData, isComplex, isList, isWhole } from "./arrays.js";
import { countForeignBytes, markKnown, track } from "./memory.js";
import { ENUMS } from "./signatures.js";
import { isPlainObject, toValue } from "./values.js";

const { DType, IValue, Tensor } = GTensor;
const { new_bool_scalar, new_complex_scalar, new_int_scalar, new_scalar } = Tensor;
const FLOAT_DTYPES = [DType.FLOAT16, DType.BFLOAT16, DType.FLOAT32, DType.FLOAT64];

function refuse(wanted, value) {
    throw new TypeError(`expected ${wanted}, got ${describe(value)}`);
}

function arrayOperand(data, self) {
    if (!(self instanceof Tensor)) return fromData(data);
    const own = self.get_dtype() === DType.COMPLEX128 ? DType.FLOAT64 : self.get_dtype();
    const floatDtype = FLOAT_DTYPES.includes(own) ? own : DType.FLOAT32;
    return fromData(data, { wholeDtype: DType.INT64, floatDtype });
}

/** Whole numbers count as integers only in a tensor's methods, where they must not make it a float. */
function toOperand(value, self) {
    if (value instanceof Tensor) return markKnown(value);
    if (typeof value === "bigint" || (isWhole(value) && self instanceof Tensor))
        return track(
            value < 2 ** 63 ? new_int_scalar(value) : fromData(value, { dtype: DType.UINT64 }),
        );
    if (typeof value === "number") return track(new_scalar(value));
    if (typeof value === "boolean") return track(new_bool_scalar(value));
    if (isComplex(value)) return track(new_complex_scalar(value.real, value.imag));
    return isList(value)
        ? track(arrayOperand(value, self))
        : refuse("a tensor, a number or an array", value);
}

function toBytes(value) {
    if (value instanceof GLib.Bytes) countForeignBytes(value.get_size());
    else if (value instanceof Uint8Array) countForeignBytes(value.length);
    else refuse("a GLib.Bytes or a Uint8Array", value);
    return value;
}

function toText(value) {
    if (typeof value !== "string" || value.includes("\0")) refuse("a string with no NUL", value);
    countForeignBytes(value.length);
    return value;
}

function toVariant(value) {
    if (value instanceof GLib.Variant) countForeignBytes(value.get_size());
    return value;
}

const checked = (wanted, isRight) => (value) => (isRight(value) ? value : refuse(wanted, value));

const CONVERTERS = {
    int: checked("an integer", (value) => Number.isInteger(value) || typeof value === "bigint"),
    int32: checked(
        "an integer of 32 bits",
        (value) => Number.isInteger(value) && value === (value | 0),
    ),
    float: checked("a number", (value) => typeof value === "number"),
    bool: checked("true or false", (value) => typeof value === "boolean"),
    string: toText,
    Tensor: toOperand,
    IValue: (value) => (value instanceof IValue ? markKnown(value) : toValue(value)),
    "GLib.Bytes": toBytes,
    "GLib.Variant": toVariant,
    "Gio.File": (value) =>
        typeof value === "string" ? Gio.File.new_for_path(toText(value)) : value,
};

function enumConverter(members) {
    const byName = new Map(
        Object.entries(members).map(([name, value]) => [name.toLowerCase(), value]),
    );
    const wanted = `one of ${[...byName.keys()].join(", ")}`;
    return (value) =>
        Number.isInteger(value) ? value : (byName.get(value) ?? refuse(wanted, value));
}

for (const name of ENUMS) CONVERTERS[name] = enumConverter(GTensor[name]);

/** The names and values of an object or a Map. */
export function entriesOf(table) {
    if (table instanceof Map) return [...table];
    return isPlainObject(table)
        ? Object.entries(table)
        : refuse("an object of values by name", table);
}

function converterFor(type) {
    if (!type.endsWith("[]")) return CONVERTERS[type] ?? ((value) => value);
    const convert = converterFor(type.slice(0, -2));
    return (value, self) => {
        if (isList(value)) return Array.from(value, (item) => convert(item, self));
        const mayBeOne = type === "int[]" || type === "string[]";
        return mayBeOne ? [convert(value)] : refuse("an array", value);
    };
}

/** Whether a last argument holds arguments by name, and is not the value of `param`. */
function holdsNames(value, param) {
    if (!isPlainObject(value)) return false;
    if (param?.type === "Tensor" || param?.type === "data") return !isComplex(value);
    return param === undefined || !(param.type === "IValue" || param.type.endsWith("{}"));
}

function placeNamed(name, params, given) {
    const values = given.slice(0, -1);
    for (const [key, value] of Object.entries(given.at(-1))) {
        const index = params.findIndex((param) => param.name === key);
        if (index < 0) throw new TypeError(`${name}: no argument is named “${key}”`);
        if (index < given.length - 1) throw new TypeError(`${name}: “${key}” is given twice`);
        values[index] = value;
    }
    return values;
}

/** Says in a conversion's error what was being converted. */
export function nameInError(error, name) {
    if (error instanceof Error) error.message = `${name}: ${error.message}`;
    return error;
}

function convertArgument(name, param, convert, value, self) {
    if ((value === undefined || value === null) && "fallback" in param) return param.fallback;
    if (value === undefined) throw new TypeError(`${name}: “${param.name}” is missing`);
    try {
        return convert(value, self);
    } catch (error) {
        throw nameInError(error, `${name}: “${param.name}”`);
    }
}

/** Makes a function from the arguments as a script gives them, and `this`, to those that C takes. */
export function makeBinder(name, params) {
    const converters = params.map((param) => converterFor(param.type));
    return (given, self) => {
        const last = given.length - 1;
        const values = holdsNames(given[last], params[last])
            ? placeNamed(name, params, given)
            : given;
        if (values.length > params.length) {
            const names = params.map((param) => param.name).join(", ");
            throw new TypeError(`${name}: too many arguments for (${names})`);
        }
        return params.map((param, i) =>
            convertArgument(name, param, converters[i], values[i], self),
        );
    };
}
