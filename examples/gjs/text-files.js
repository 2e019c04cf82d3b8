// Reads the text files in a folder without blocking, and cuts them into passages.

import Gio from "gi://Gio";
import GLib from "gi://GLib";

Gio._promisify(Gio.File.prototype, "enumerate_children_async");
Gio._promisify(Gio.File.prototype, "load_contents_async");
Gio._promisify(Gio.FileEnumerator.prototype, "next_files_async");

const MAX_FILE_BYTES = 16 << 20;
/** With its two marks, a passage has at most the 128 tokens that MiniLM was trained on. */
const MAX_TOKENS = 126;
/** A passage of this many tokens ends with its paragraph, or with its sentence. */
const [PARAGRAPH_TOKENS, SENTENCE_TOKENS] = [24, 80];
/** Chinese has no spaces, so a word also ends with its sentence, or at a length that fits. */
const WORD = /[^\s。！？]{1,32}[。！？]?|\S/gu;

/** Reads UTF-8, or UTF-16 that has a byte order mark. */
async function readText(file) {
    const [bytes] = await file.load_contents_async(null);
    const encoding =
        { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.slice(0, 2).join()] ?? "utf-8";
    const units =
        encoding === "utf-8" ? bytes : new Uint16Array(bytes.buffer, 0, bytes.length >> 1);
    if (units.includes(0)) throw new Error("it is not text");
    try {
        return new TextDecoder(encoding, { fatal: true }).decode(bytes).replace(/^\ufeff/, "");
    } catch {
        throw new Error(`it is not valid ${encoding.toUpperCase()}`);
    }
}

async function listFolder(folder) {
    const priority = GLib.PRIORITY_DEFAULT;
    const children = await folder.enumerate_children_async(
        "standard::*",
        Gio.FileQueryInfoFlags.NONE,
        priority,
        null,
    );
    const entries = [];
    for (let infos; infos?.length !== 0; ) {
        infos = await children.next_files_async(100, priority, null);
        for (const info of infos)
            if (!info.get_is_hidden())
                entries.push({
                    info,
                    file: children.get_child(info),
                    name: info.get_display_name(),
                });
    }
    children.close(null);
    return entries.sort((a, b) => a.name.localeCompare(b.name));
}

async function readEntry({ info, file }) {
    if (info.get_file_type() !== Gio.FileType.REGULAR) throw new Error("it is not a regular file");
    if (info.get_size() > MAX_FILE_BYTES)
        throw new Error(`it is larger than ${MAX_FILE_BYTES >> 20} MiB`);
    const text = await readText(file);
    if (text.trim() === "") throw new Error("it is empty");
    return text;
}

/** Gives the name and text of each file, in subfolders too, and tells `skip` of the others. */
export async function* readFolder(folder, skip, cancellable = null, prefix = "") {
    for (const entry of await listFolder(folder)) {
        cancellable?.set_error_if_cancelled();
        const name = prefix + entry.name;
        // A link to a folder could lead in a circle.
        const isFolder =
            entry.info.get_file_type() === Gio.FileType.DIRECTORY && !entry.info.get_is_symlink();
        try {
            if (isFolder) yield* readFolder(entry.file, skip, cancellable, `${name}/`);
            else yield { name, text: await readEntry(entry) };
        } catch (error) {
            skip(name, error.message);
        }
    }
}

function endsBefore(word, { count, end }, text) {
    if (count + word.count > MAX_TOKENS) return true;
    const gap = text.slice(end, word.start);
    if (count >= PARAGRAPH_TOKENS && /\n[^\n]*\n/.test(gap)) return true;
    return count >= SENTENCE_TOKENS && /^([.!?]\s|[。！？])/.test(text[end - 1] + gap);
}

/** Gives each passage's text, and the line on which it starts. */
export function* passagesOf(text, tokenizer) {
    let [line, counted] = [1, 0];
    const finish = ({ start, end }) => {
        line += text.slice(counted, start).split("\n").length - 1;
        counted = start;
        return { text: text.slice(start, end), line };
    };

    const nMarks = tokenizer.encode("").length;
    let passage = null;
    for (const { 0: letters, index: start } of text.matchAll(WORD)) {
        const count = tokenizer.encode(letters).length - nMarks;
        const word = { start, end: start + letters.length, count };
        if (passage === null || endsBefore(word, passage, text)) {
            if (passage !== null) yield finish(passage);
            passage = word;
        } else {
            passage.count += count;
            passage.end = word.end;
        }
    }
    if (passage !== null) yield finish(passage);
}
