export type Integer = number | bigint;
export type Complex = { real: number; imag: number };
export type Scalar = number | bigint | boolean | Complex;
export type TypedArray =
    | Int8Array
    | Int16Array
    | Int32Array
    | BigInt64Array
    | Uint8Array
    | Uint8ClampedArray
    | Uint16Array
    | Uint32Array
    | BigUint64Array
    | Float32Array
    | Float64Array;
export type Data = Scalar | TypedArray | readonly Data[];
export type Nested = Scalar | Nested[];
export type Operand = Tensor | Data;
export type DTypeName = Exclude<Lowercase<keyof typeof DType>, "default">;

/** A position, slices in NumPy's syntax, null for a new dimension, or indices or a mask. */
export type Index = Integer | string | null | Tensor | TypedArray | readonly Data[];

/** What an IValue can be made from. */
export type Native = null | boolean | number | bigint | string | object;

/** An object of another library, such as a Gio.File. */
export interface GObject {
    connect: unknown;
}

/** A GLib.Bytes. */
export interface Bytes {
    get_size(): number;
    toArray(): Uint8Array;
}

/** A GLib.Error. */
declare class GError {
    constructor(fields: { code: number; message: string });
    readonly code: number;
    readonly message: string;
    matches(domain: unknown, code: number): boolean;
}

export interface TensorOptions {
    dtype?: DType | DTypeName;
    /** The sizes to give the elements, instead of those of the arrays. */
    sizes?: Integer | readonly Integer[];
    /** Saves a copy of a typed array, and gives a tensor that may not be writable. */
    read_only?: boolean;
}

/** Copies numbers, nested arrays or a typed array into a new tensor. */
export function tensor(data: Data, named?: TensorOptions): Tensor;
export function tensor(
    data: Data,
    dtype: TensorOptions["dtype"],
    sizes?: TensorOptions["sizes"],
): Tensor;

/** Calls a function, then releases the tensors and values that it made and did not return. */
export function tidy<T>(work: () => T): T;

/** Spares the tensors and values in something from every tidy(). */
export function keep<T>(value: T): T;

/** Calls a function, and records none of its operators for gradients. */
export function no_grad<T>(work: () => T): T;

export type Tensors = Record<string, Tensor>;
export type Format = ArchiveFormat | Lowercase<keyof typeof ArchiveFormat>;

export interface AsyncOptions {
    cancellable?: GObject | null;
    progress?: ProgressFunc | null;
}

export interface LoadOptions {
    /** Shares a mapping of the file, which must then not be written to in place. */
    mapped?: boolean;
}

/** Reads a path or a Gio.File. An .npy gives a tensor, and other formats tensors by name. */
export function load(file: `${string}.npy`, named?: LoadOptions): Tensor;
export function load<T extends Tensor | Tensors = Tensors>(
    file: string | GObject,
    named?: LoadOptions,
): T;
export function load_async(file: `${string}.npy`, named?: AsyncOptions): Promise<Tensor>;
export function load_async<T extends Tensor | Tensors = Tensors>(
    file: string | GObject,
    named?: AsyncOptions,
): Promise<T>;

/** Writes a tensor, or tensors by name. By default the file's name decides the format. */
export function save(
    file: string | GObject,
    tensors: Tensor | Tensors,
    format?: Format | { format?: Format },
): void;
export function save_async(
    file: string | GObject,
    tensors: Tensor | Tensors,
    named?: Format | (AsyncOptions & { format?: Format }),
): Promise<void>;

type GraphOptions = { retain_graph?: boolean; create_graph?: boolean };

export interface Tensor {
    readonly shape: number[];
    readonly dtype: DTypeName;
    requires_grad: boolean;
    /** What backward() has added up for a leaf. */
    grad: Tensor | null;
    /** Returns the gradients of the inputs. With create_graph, they have derivatives in turn. */
    compute_gradients(inputs: ReadonlyArray<Operand>, gradient?: Operand | null, retain_graph?: boolean, create_graph?: boolean): Array<Tensor>;
    compute_gradients(inputs: ReadonlyArray<Operand>, named: { gradient?: Operand | null } & GraphOptions): Array<Tensor>;
    compute_gradients(inputs: ReadonlyArray<Operand>, gradient: Operand | null, named: GraphOptions): Array<Tensor>;
    /** Indexes as NumPy does. */
    at(...items: Index[]): Tensor;
    /** Writes the last argument to what the others select. */
    set_at(...itemsAndValue: [...Index[], Operand]): Tensor;
    /** A view of some rows, chosen as in an array's slice(). */
    slice(start?: Integer, end?: Integer): Tensor;
    /** Gives a view of each row. */
    [Symbol.iterator](): IterableIterator<Tensor>;
    /** Copies the elements out in row-major order. Name T if they are not float32. */
    to_typed_array<T extends TypedArray = Float32Array>(): T;
    /** Copies the elements out as nested arrays. Name T, such as number[][], to have them checked. */
    to_array<T extends Nested = any[]>(): T;
    /** Reads the only element. Name T if it is not a number. */
    item<T extends Scalar = number>(): T;
    valueOf(): Scalar;
    toJSON(): Nested;
}

export interface IValue {
    /** Converts to arrays, objects and the like. What has no such form stays an IValue. */
    to_native<T = any>(): T;
}

export namespace IValue {
    function from(native: Native): IValue;
}

/** Numbers take the input's dtype. A sequence is an array, and an empty optional null. */
export type Inputs = Record<string, Operand | IValue | readonly Operand[] | null>;

export interface Model {
    /** Gives the outputs by name, in their order. Name T if some are sequences or optionals. */
    run<T = Tensors>(inputs?: Inputs, named?: Pick<AsyncOptions, "cancellable">): T;
    run_async<T = Tensors>(inputs?: Inputs, named?: AsyncOptions): Promise<T>;
    /** Runs the model, and times each node. */
    profile(inputs?: Inputs, named?: Pick<AsyncOptions, "cancellable">): NodeTiming[];
}

export interface Module {
    train(): this;
    eval(): this;
    /** The parameters of the whole tree, by path. */
    named_parameters(): Tensors;
}

export interface Chat extends Iterable<Message> {
    get_n_items(): number;
    get_item(position: number): Message | null;
}

export interface Transcript extends Iterable<Segment> {
    get_n_items(): number;
    get_item(position: number): Segment | null;
}

export interface Future {
    then<A = IValue, B = never>(
        onFulfilled?: ((value: IValue) => A | PromiseLike<A>) | null,
        onRejected?: ((error: unknown) => B | PromiseLike<B>) | null,
    ): Promise<A | B>;
}

export {};
