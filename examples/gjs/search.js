// Finds the passages of a folder's text files that are nearest in meaning to a query:
//
//     gjs -m search.js FOLDER QUERY [MODEL]
//
// MODEL is an embedding model's folder, or its name on the hub, from where it is fetched once. Every
// slow step is awaited, so an application's window would stay live.

import Gio from "gi://Gio";
import System from "system";

import { passagesOf, readFolder } from "./text-files.js";

imports.searchPath.push(imports.gi.GTensorJs.PATH);
const { Hub, TextEmbedder } = imports.GTensorJs;

const TOP = 5;
const SHOWN_LETTERS = 200;

/** On one line, and with nothing that a terminal would obey. */
const printable = (text) => text.replace(/[\s\p{Cc}]+/gu, " ");

async function fetchModel(name) {
    let shown = 0;
    const progress = (fraction) => {
        if (fraction < shown || fraction === 1) return;
        printerr(`Fetching ${name}: ${Math.floor(fraction * 100)}%`);
        shown = fraction + 0.1;
    };
    return await new Hub().fetch_async(name, { progress });
}

async function main(folder, query, model = "sentence-transformers/all-MiniLM-L6-v2") {
    const isLocal = Gio.File.new_for_path(model).query_exists(null);
    const embedder = await TextEmbedder.new_from_gfile_async(
        isLocal ? model : await fetchModel(model),
    );
    const wanted = (await embedder.embed_async([query])).at(0);
    const { tokenizer } = embedder;
    if (tokenizer.decode(tokenizer.encode(query)) === "")
        throw new Error("The query has no words.");

    const passages = [];
    const skip = (name, reason) => printerr(printable(`Skipping ${name}: ${reason}`));
    for await (const { name, text } of readFolder(Gio.File.new_for_commandline_arg(folder), skip))
        for (const passage of passagesOf(text, tokenizer)) passages.push({ name, ...passage });
    if (passages.length === 0) throw new Error("The folder has no text to search.");

    // The vectors have unit length, so their products are cosines.
    const vectors = await embedder.embed_async(passages.map(({ text }) => text));
    const [cosines, places] = vectors.matmul(wanted).topk(Math.min(TOP, passages.length));
    for (const [rank, place] of places.to_array().entries()) {
        const { name, line, text } = passages[place];
        const letters = [...printable(text)];
        const ending = letters.length > SHOWN_LETTERS ? "…" : "";
        print(`${cosines.at(rank).item().toFixed(3)}  ${printable(name)}:${line}`);
        print(`       ${letters.slice(0, SHOWN_LETTERS).join("")}${ending}`);
    }
}

try {
    if (![2, 3].includes(System.programArgs.length))
        throw new Error("Usage: search.js FOLDER QUERY [MODEL]");
    await main(...System.programArgs);
} catch (error) {
    printerr(error.message);
    System.exit(1);
}
