import Gio from "gi://Gio";
import GLib from "gi://GLib";

import { assertEqual, assertFails, assertRejects, inFolder, runTests } from "./harness.js";

imports.searchPath.push(imports.gi.GTensorJs.PATH);
const { DecodeStream, TensorError, Tokenizer, TokenizerFlags } = imports.GTensorJs;

const TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "the", "cat", "##s", "cafe", "!"];

const withTokenizer = (test) =>
    inFolder(async (folder) => {
        GLib.file_set_contents(`${folder}/vocab.txt`, TOKENS.join("\n"));
        await test(await Tokenizer.new_from_gfile_async(Gio.File.new_for_path(folder)));
    });

await runTests({
    "arrays of ids": withTokenizer((tokenizer) => {
        const ids = tokenizer.encode("The cats!");
        assertEqual(ids, [2, 4, 5, 6, 8, 3]);
        assertEqual(tokenizer.decode(ids), "the cats!");
        assertFails(() => tokenizer.decode([9]), TensorError.INDEX, "id 9");
    }),

    "an encoding": withTokenizer((tokenizer) => {
        assertEqual(tokenizer.encode_full("Café", "cat").get_type_ids(), [0, 0, 0, 1, 1]);
        const flags = TokenizerFlags.OMIT_SPECIAL | TokenizerFlags.PARSE_SPECIAL;
        assertEqual(tokenizer.encode_full("cat[SEP]", null, 0, flags).get_tokens(), [
            "cat",
            "[SEP]",
        ]);
    }),

    "a stream": withTokenizer((tokenizer) => {
        const stream = DecodeStream.new(tokenizer);
        assertEqual(
            [2, 4, 5, 6].map((id) => stream.push(id)),
            ["", "the", " cat", "s"],
        );
    }),

    "a batch as a promise": withTokenizer(async (tokenizer) => {
        const [ids, mask] = await tokenizer.encode_batch_async(["cats", "!"]);
        assertEqual(ids.at(1), [2, 8, 3, 0]);
        assertEqual(mask.at(1), [1, 1, 1, 0]);

        const cancellable = new Gio.Cancellable();
        cancellable.cancel();
        const cancelled = tokenizer.encode_batch_async(["cat"], null, 0, 0, cancellable);
        await assertRejects(cancelled, Gio.IOErrorEnum, "cancelled");
    }),
});
