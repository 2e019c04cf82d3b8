import Gio from "gi://Gio";
import GLib from "gi://GLib";

import {
    assertEqual,
    assertFails,
    assertRejects,
    assertThrows,
    inFolder,
    runTests,
} from "./harness.js";

imports.searchPath.push(imports.gi.GTensorJs.PATH);
const gt = imports.GTensorJs;
const { Archive, ArchiveFormat, Tensor, TensorError, load, load_async, save, save_async, tensor } =
    gt;

await runTests({
    "load() and save()": inFolder((folder) => {
        save(`${folder}/é one.npy`, tensor([1n, 2n]));
        assertEqual(
            [load(`${folder}/é one.npy`).dtype, load(`${folder}/é one.npy`)],
            ["int64", [1, 2]],
        );

        const file = Gio.File.new_for_path(`${folder}/many`);
        save(
            file,
            new Map([
                ["9", [1]],
                ["1", tensor(2)],
            ]),
            { format: "npz" },
        );
        assertEqual(Object.entries(load(file)), [
            ["9", [1]],
            ["1", 2],
        ]);
        assertEqual(Archive.new_from_gfile(file).get_format(), ArchiveFormat.NPZ);
        assertThrows(() => save(file, [tensor(1)]), TypeError, "values by name");
    }),

    "only a mapped tensor follows its file": inFolder((folder) => {
        const file = Gio.File.new_for_path(`${folder}/x.npy`);
        save(file, tensor([1], "uint8"));
        const tensors = [load(file), load(file, { mapped: true })];
        const stream = file.open_readwrite(null);
        stream.seek(-1, GLib.SeekType.END, null);
        stream.get_output_stream().write(Uint8Array.of(2), null);
        stream.close(null);
        assertEqual(tensors, [[1], [2]]);
        const resource = Gio.File.new_for_uri("resource:///x.npy");
        assertThrows(() => load(resource, { mapped: true }), TypeError, "only a local file");
    }),

    "save_async() writes what a tensor held at the call": inFolder(async (folder) => {
        const ones = Tensor.ones([1 << 22]);
        const saving = save_async(`${folder}/x.npy`, ones);
        ones.fill(2);
        await saving;
        assertEqual(load(`${folder}/x.npy`).max().item(), 1);
    }),

    "load_async() and save_async()": inFolder(async (folder) => {
        const path = `${folder}/weights.safetensors`;
        const fractions = [];
        await save_async(
            path,
            { w: Tensor.ones([2]) },
            { progress: (done) => fractions.push(done) },
        );
        assertEqual([await load_async(path), fractions.at(-1)], [{ w: [1, 1] }, 1]);

        const cancellable = new Gio.Cancellable();
        cancellable.cancel();
        const error = await assertRejects(
            save_async(path, {}, { cancellable }),
            Gio.IOErrorEnum,
            "",
        );
        assertEqual([error.code, load(path)], [Gio.IOErrorEnum.CANCELLED, { w: [1, 1] }]);
        await assertRejects(load_async(`${folder}/absent`), Gio.IOErrorEnum, "absent");
    }),

    images: inFolder(async (folder) => {
        const pixels = tensor(
            [
                [
                    [1, 2, 3],
                    [4, 5, 6],
                ],
            ],
            "uint8",
        );
        await pixels.save_image_to_gfile_async(`${folder}/image.png`);
        assertEqual(await Tensor.new_from_image_gfile_async(`${folder}/image.png`), pixels);
        assertEqual(
            Tensor.new_from_image_file(`${folder}/image.png`, "rgba").at(0, 1),
            [4, 5, 6, 255],
        );

        const result = await new Promise((resolve) => {
            Tensor.new_from_image_gfile_async(
                `${folder}/image.png`,
                "rgba",
                1,
                null,
                null,
                (_source, ended) => resolve(ended),
            );
        });
        assertEqual(Tensor.new_from_image_gfile_finish(result).shape, [1, 1, 4]);
    }),

    "typed metadata in GGUF"() {
        const archive = Archive.new();
        archive.set_metadata_value("sizes", new GLib.Variant("aq", [1, 2]));
        const copy = Archive.new_from_bytes(archive.to_bytes("gguf"));
        assertEqual(copy.get_metadata_keys(), ["sizes"]);
        assertEqual(copy.get_metadata_value("sizes").print(true), "[uint16 1, 2]");
    },

    "quantize_model_async() gives a promise": inFolder(async (folder) => {
        GLib.file_set_contents(`${folder}/config.json`, '{"model_type": "bert"}');
        const promise = gt.quantize_model_async(folder, `${folder}/m.gguf`, "q4_0");
        await assertRejects(promise, TensorError, "“bert”");
    }),

    "a truncated file"() {
        const archive = Archive.new();
        archive.set_tensor("w", Tensor.ones([100]));
        const bytes = archive.to_bytes("safetensors").toArray().slice(0, -1);
        assertFails(() => Archive.new_from_bytes(bytes), TensorError.INVALID_FILE, "truncated");
    },
});
