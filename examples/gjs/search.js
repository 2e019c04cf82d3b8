// Finds the passages of a folder's text files that are nearest in meaning to a query:
//
//     gjs -m search.js FOLDER QUERY [MODEL_FOLDER]
//
// MODEL_FOLDER has the vocab.txt and the model.onnx, or onnx/model.onnx, of Xenova/all-MiniLM-L6-v2.
// Without it they are fetched from the hub, once. Every slow step is awaited, so an application's
// window would stay live.

import Gio from "gi://Gio";
import System from "system";

import { MAX_TOKENS, passagesOf, readFolder, readText } from "./text-files.js";
import { WordPiece } from "./wordpiece.js";

imports.searchPath.push(imports.gi.GTensorJs.PATH);
const { Model, Tensor, tensor, tidy } = imports.GTensorJs;

Gio._promisify(Gio.Subprocess.prototype, "communicate_utf8_async");

const TOP = 5;
const BATCH = 16;
const SHOWN_LETTERS = 200;

async function fetchModel() {
    const script = Gio.File.new_for_uri(import.meta.url).resolve_relative_path(
        "../../data/fetch_minilm.py",
    );
    const process = Gio.Subprocess.new(
        ["python3", script.get_path()],
        Gio.SubprocessFlags.STDOUT_PIPE,
    );
    const [folder] = await process.communicate_utf8_async(null, null);
    if (!process.get_successful()) throw new Error("Name a folder that has the model instead.");
    return folder.trimEnd();
}

class Index {
    #passages = [];
    #vectors = [];

    static async load(folder) {
        const nested = folder.resolve_relative_path("onnx/model.onnx");
        const [model, vocabulary] = await Promise.all([
            Model.new_from_gfile_async(
                nested.query_exists(null) ? nested : folder.get_child("model.onnx"),
            ),
            readText(folder.get_child("vocab.txt")),
        ]);
        return new Index(model, new WordPiece(vocabulary));
    }

    constructor(model, tokenizer) {
        this.model = model;
        this.tokenizer = tokenizer;
    }

    /** A unit vector for each list of ids, in the direction of its tokens' mean state. */
    async #embed(lists) {
        const rows = lists.map((ids) => this.tokenizer.frame(ids));
        const width = Math.max(...rows.map((row) => row.length));
        const padded = (element) =>
            rows.map((row) => Array.from({ length: width }, (_, i) => element(row, i)));
        const mask = padded((row, i) => Number(i < row.length));

        const { last_hidden_state: states } = await this.model.run_async({
            input_ids: padded((row, i) => row[i] ?? 0),
            attention_mask: mask,
            token_type_ids: padded(() => 0),
        });
        const vectors = tidy(() => {
            const sums = states.mul(tensor(mask).unsqueeze(-1)).sum(1);
            return sums.div(sums.vector_norm(-1, { keepdim: true }));
        });
        states.release();
        return vectors;
    }

    async #addBatch(passages) {
        this.#vectors.push(await this.#embed(passages.map((passage) => passage.ids)));
        this.#passages.push(...passages.map(({ name, line, text }) => ({ name, line, text })));
    }

    async addFolder(folder, skip) {
        const batch = [];
        for await (const { name, text } of readFolder(folder, skip))
            for (const passage of passagesOf(text, this.tokenizer))
                if (batch.push({ name, ...passage }) === BATCH)
                    await this.#addBatch(batch.splice(0));
        if (batch.length > 0) await this.#addBatch(batch);
    }

    /** The nearest passages, each with its cosine to the query. */
    async search(query) {
        if (this.#passages.length === 0) throw new Error("The folder has no text to search.");
        const vector = await this.#embed([this.tokenizer.encode(query).slice(0, MAX_TOKENS)]);
        return tidy(() => {
            const cosines = Tensor.cat(this.#vectors.map((batch) => batch.matmul(vector.at(0))));
            const [best, places] = cosines.topk(Math.min(TOP, this.#passages.length));
            return places
                .to_array()
                .map((place, i) => ({ ...this.#passages[place], cosine: best.at(i).item() }));
        });
    }
}

/** On one line, and with nothing that a terminal would obey. */
const printable = (text) => text.replace(/[\s\p{Cc}]+/gu, " ");

async function main(folder, query, modelFolder) {
    const index = await Index.load(
        Gio.File.new_for_commandline_arg(modelFolder ?? (await fetchModel())),
    );
    if (index.tokenizer.encode(query).length === 0) throw new Error("The query has no words.");
    await index.addFolder(Gio.File.new_for_commandline_arg(folder), (name, reason) =>
        printerr(printable(`Skipping ${name}: ${reason}`)),
    );

    for (const { name, line, text, cosine } of await index.search(query)) {
        const letters = [...printable(text)];
        print(`${cosine.toFixed(3)}  ${printable(name)}:${line}`);
        print(
            `       ${letters.slice(0, SHOWN_LETTERS).join("")}${letters.length > SHOWN_LETTERS ? "…" : ""}`,
        );
    }
}

try {
    if (![2, 3].includes(System.programArgs.length))
        throw new Error("Usage: search.js FOLDER QUERY [MODEL_FOLDER]");
    await main(...System.programArgs);
} catch (error) {
    printerr(error.message);
    System.exit(1);
}
