// Whole files to and from tensors by name. Archive has the rest: metadata, shards, single tensors.

import GTensor from "gi://GTensor?version=1.0";

import { entriesOf, makeBinder } from "./arguments.js";
import "./calls.js";
import { countForeignBytes } from "./memory.js";
import { orderedObject } from "./values.js";

const { Archive, ArchiveFormat, Tensor } = GTensor;

const FILE = { name: "file", type: "Gio.File" };
const SAVING = [
    FILE,
    { name: "tensors", type: "Tensor{}" },
    { name: "format", type: "ArchiveFormat", fallback: ArchiveFormat.AUTO },
];
const ASYNC = ["cancellable", "progress"].map((name) => ({ name, type: "any", fallback: null }));

const bindLoad = makeBinder("load", [FILE, { name: "mapped", type: "bool", fallback: false }]);
const bindLoadAsync = makeBinder("load_async", [FILE, ...ASYNC]);
const bindSave = makeBinder("save", SAVING);
const bindSaveAsync = makeBinder("save_async", [...SAVING, ...ASYNC]);

const { new_mapped } = Archive;
const { get_tensor } = Archive.prototype;
/** For each mapped archive, the tensors that were counted. */
const counted = new WeakMap();

Archive.new_mapped = (...given) => {
    const archive = new_mapped(...given);
    counted.set(archive, new WeakSet());
    return archive;
};

// The library does not count a mapped tensor, whose pages become the process's own when written.
Archive.prototype.get_tensor = function (...given) {
    const tensor = get_tensor.apply(this, given);
    if (counted.get(this)?.has(tensor) === false) {
        counted.get(this).add(tensor);
        countForeignBytes(tensor.get_numel() * GTensor.dtype_get_size(tensor.get_dtype()));
    }
    return tensor;
};

function unpack(archive) {
    const entries = archive.get_names().map((name) => [name, archive.get_tensor(name)]);
    return archive.get_format() === ArchiveFormat.NPY ? entries[0][1] : orderedObject(entries);
}

function pack(tensors) {
    const archive = Archive.new();
    const entries = tensors instanceof Tensor ? [["arr_0", tensors]] : entriesOf(tensors);
    for (const [name, tensor] of entries) archive.set_tensor(name, tensor);
    return archive;
}

export function load(...given) {
    const [file, isMapped] = bindLoad(given);
    if (!isMapped) return unpack(Archive.new_from_gfile(file));
    if (file.get_path() === null)
        throw new TypeError(`load: only a local file can be mapped, not ${file.get_uri()}`);
    return unpack(Archive.new_mapped(file.get_path()));
}

export async function load_async(...given) {
    return unpack(await Archive.new_from_gfile_async(...bindLoadAsync(given)));
}

export function save(...given) {
    const [file, tensors, format] = bindSave(given);
    pack(tensors).save_to_gfile(file, format);
}

export async function save_async(...given) {
    const [file, tensors, ...rest] = bindSaveAsync(given);
    await pack(tensors).save_to_gfile_async(file, ...rest);
}
