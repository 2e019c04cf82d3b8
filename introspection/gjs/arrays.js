// Tensors from and to JavaScript's numbers, nested arrays and typed arrays. Elements cross to C as
// one block of bytes.

import GTensor from "gi://GTensor?version=1.0";

import { countForeignBytes } from "./memory.js";

const { DType, DTypeKind, Tensor } = GTensor;
// As introspection gives them, before they are wrapped.
const { dtype_get_kind, dtype_get_name, dtype_get_size } = GTensor;
const { new_from_bytes } = Tensor;
const { cast, clone, get_dtype, get_sizes, release, to_bytes } = Tensor.prototype;

const MAX_RANK = 16;

const ARRAY_TYPES = new Map([
    [DType.INT8, Int8Array],
    [DType.INT16, Int16Array],
    [DType.INT32, Int32Array],
    [DType.INT64, BigInt64Array],
    [DType.UINT8, Uint8Array],
    [DType.UINT16, Uint16Array],
    [DType.UINT32, Uint32Array],
    [DType.UINT64, BigUint64Array],
    [DType.FLOAT32, Float32Array],
    [DType.FLOAT64, Float64Array],
    [DType.BOOL, Uint8Array],
    [DType.COMPLEX64, Float32Array],
    [DType.COMPLEX128, Float64Array],
]);

export const isTypedArray = (value) => ArrayBuffer.isView(value) && !(value instanceof DataView);
export const isList = (value) => Array.isArray(value) || isTypedArray(value);
export const isComplex = (value) =>
    typeof value?.real === "number" && typeof value.imag === "number";
const isComplexDtype = (dtype) => dtype === DType.COMPLEX64 || dtype === DType.COMPLEX128;
const product = (sizes) => sizes.reduce((total, size) => total * Number(size), 1);

export function describe(value) {
    if (typeof value === "string") return `“${value}”`;
    if (typeof value === "function") return "a function";
    if (typeof value !== "object" || value === null) return String(value);
    return Array.isArray(value) ? "an array" : `an object of class ${value.constructor?.name}`;
}

function dtypeOfArray(array) {
    if (array instanceof Uint8ClampedArray) return DType.UINT8;
    for (const [dtype, type] of ARRAY_TYPES) if (array instanceof type) return dtype;
    throw new TypeError(`no dtype matches ${describe(array)}`);
}

/** The sizes of nested arrays, and their innermost arrays in order. */
function unnest(data) {
    if (!isList(data)) return { sizes: [], rows: [[data]] };
    const sizes = [data.length];
    let rows = [data];
    while (isList(rows[0][0])) {
        const size = rows[0][0].length;
        if (sizes.push(size) > MAX_RANK)
            throw new RangeError(`arrays are nested more than ${MAX_RANK} deep`);
        rows = rows.flatMap((row) => Array.from(row));
        if (!rows.every((row) => isList(row) && row.length === size))
            throw new RangeError(
                `the arrays at depth ${sizes.length} do not all have ${size} elements`,
            );
    }
    return { sizes, rows };
}

/** The kinds of element in some rows: boolean, bigint, whole, fraction, complex, or a dtype. */
function kindsIn(rows) {
    const kinds = new Set();
    for (const row of rows) {
        if (isTypedArray(row)) {
            kinds.add(dtypeOfArray(row));
            continue;
        }
        for (const element of row) {
            const type = typeof element;
            if (type === "number") kinds.add(isWhole(element) ? "whole" : "fraction");
            else if (type === "boolean" || type === "bigint") kinds.add(type);
            else if (isComplex(element)) kinds.add("complex");
            else throw new TypeError(`an element must be a number, not ${describe(element)}`);
        }
    }
    return kinds;
}

export const isWhole = (number) => Number.isSafeInteger(number) && !Object.is(number, -0);

/** `wholeDtype` is for whole numbers alone, and `floatDtype` for any others. */
function inferDtype(kinds, wholeDtype, floatDtype) {
    const dtypes = [...kinds].filter((kind) => typeof kind === "number");
    if (dtypes.length > 1 || (dtypes.length > 0 && kinds.size > 1))
        throw new TypeError("rows of several types need a dtype");
    if (dtypes.length > 0) return dtypes[0];
    if (kinds.has("complex"))
        return floatDtype === DType.FLOAT64 ? DType.COMPLEX128 : DType.COMPLEX64;
    if (kinds.has("fraction")) return floatDtype;
    if (kinds.has("bigint")) return DType.INT64;
    return kinds.has("boolean") && kinds.size === 1 ? DType.BOOL : wholeDtype;
}

/** Packs rows in a dtype that loses nothing of them, for C to cast. Gives it and the array. */
function pack(rows, kinds, dtype) {
    const width = rows[0].length;
    const has = (...some) => some.some((kind) => kinds.has(kind));
    const fill = (packed, put) => {
        const array = new (ARRAY_TYPES.get(packed))(
            rows.length * width * (isComplexDtype(packed) ? 2 : 1),
        );
        for (let i = 0; i < rows.length; i++) put(array, rows[i], i * width);
        return [packed, array];
    };
    const eachElement = (put) => (array, row, start) => {
        for (let i = 0; i < width; i++) put(array, row[i], start + i);
    };
    const wholeRow = (array, row, start) => array.set(row, start);

    if (kinds.size === 1 && isTypedArray(rows[0])) return fill(dtypeOfArray(rows[0]), wholeRow);
    if (has("complex")) return fill(DType.COMPLEX128, eachElement(putComplex));
    if (!has("bigint", DType.INT64, DType.UINT64)) return fill(DType.FLOAT64, wholeRow);
    if (has("fraction") || (dtype !== DType.INT64 && dtype !== DType.UINT64))
        return fill(DType.FLOAT64, eachElement(putNumber));
    return fill(dtype, eachElement(putBigInt));
}

function putNumber(array, element, index) {
    array[index] = Number(element);
}

function putComplex(array, element, index) {
    array.set(isComplex(element) ? [element.real, element.imag] : [Number(element), 0], 2 * index);
}

function putBigInt(array, element, index) {
    array[index] = BigInt(element);
    if (array[index] !== BigInt(element))
        throw new RangeError(`${element} does not fit in ${dtype_get_name(dtypeOfArray(array))}`);
}

/** The lowest value of an integer or bool dtype, and the one after its highest. */
function rangeOf(dtype) {
    if (dtype === DType.BOOL) return [0, 2];
    const count = 2 ** (8 * dtype_get_size(dtype));
    const isSigned = dtype_get_kind(dtype) === DTypeKind.SIGNED_INTEGER;
    return isSigned ? [-count / 2, count / 2] : [0, count];
}

/** Refuses the elements that a cast would do more to than round them to a float. */
function checkFit(rows, kinds, dtype) {
    if (isComplexDtype(dtype) || (kinds.size === 1 && kinds.has(dtype))) return;
    const name = dtype_get_name(dtype);
    if (kinds.has("complex")) throw new TypeError(`${name} cannot hold complex numbers`);
    if (dtype_get_kind(dtype) === DTypeKind.REAL_FLOATING) return;

    const [lowest, end] = rangeOf(dtype);
    for (const row of rows)
        for (const element of row)
            if (!(element >= lowest && element < end && Number.isInteger(Number(element))))
                throw new RangeError(`${element} does not fit in ${name}`);
    // What is left of these is -0 and integers above 2^53, which must not make BigInts round.
    if (kinds.delete("fraction")) kinds.add("whole");
}

/** GJS copies the bytes, and a writable tensor or another dtype takes a second pass. */
function fromPacked(array, packed, sizes, dtype, isReadOnly) {
    const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
    const source = new_from_bytes(bytes, sizes, packed);
    if (isReadOnly && dtype === packed) {
        countForeignBytes(bytes.length);
        return source;
    }
    try {
        return dtype === packed ? clone.call(source) : cast.call(source, dtype);
    } finally {
        release.call(source);
    }
}

/** The options are those of tensor(), the dtypes that inferDtype() takes, and `mustFit`. */
export function fromData(data, options = {}) {
    const { wholeDtype = DType.FLOAT32, floatDtype = DType.FLOAT32, isReadOnly = false } = options;
    const { sizes, rows } = unnest(data);
    if (options.sizes && product(options.sizes) !== product(sizes))
        throw new RangeError(
            `sizes [${options.sizes.join(", ")}] do not hold ${product(sizes)} elements`,
        );

    const kinds = kindsIn(rows);
    const dtype = options.dtype || inferDtype(kinds, wholeDtype, floatDtype);
    if (options.mustFit) checkFit(rows, kinds, dtype);
    const [packed, array] = isTypedArray(data)
        ? [dtypeOfArray(data), data]
        : pack(rows, kinds, dtype);
    return fromPacked(array, packed, options.sizes ?? sizes, dtype, isReadOnly);
}

export function toTypedArray(tensor) {
    const dtype = get_dtype.call(tensor);
    if (dtype === DType.FLOAT16 || dtype === DType.BFLOAT16) {
        const wide = cast.call(tensor, DType.FLOAT32);
        try {
            return toTypedArray(wide);
        } finally {
            release.call(wide);
        }
    }
    // The bytes are ours alone, so it does not matter whether toArray() shares or copies them.
    const bytes = to_bytes.call(tensor).toArray();
    countForeignBytes(bytes.length);
    return new (ARRAY_TYPES.get(dtype))(bytes.buffer);
}

/** A number if that is exact. */
export const narrowBigInt = (value) =>
    Number.isSafeInteger(Number(value)) ? Number(value) : value;

export function toNested(tensor) {
    const [array, sizes, dtype] = [
        toTypedArray(tensor),
        get_sizes.call(tensor),
        get_dtype.call(tensor),
    ];
    let read = (i) => array[i];
    if (dtype === DType.BOOL) read = (i) => array[i] !== 0;
    else if (isComplexDtype(dtype)) read = (i) => ({ real: array[2 * i], imag: array[2 * i + 1] });
    else if (typeof array[0] === "bigint") read = (i) => narrowBigInt(array[i]);

    let next = 0;
    const build = (dim) =>
        dim === sizes.length
            ? read(next++)
            : Array.from({ length: sizes[dim] }, () => build(dim + 1));
    return build(0);
}
