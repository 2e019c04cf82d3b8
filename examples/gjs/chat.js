// Replies to each line that you type: gjs -m chat.js MODEL
//
// MODEL is a language model's folder, or its GGUF file.

import GLib from "gi://GLib";
import System from "system";

imports.searchPath.push(imports.gi.GTensorJs.PATH);
const { Chat, TextGenerator } = imports.GTensorJs;

const [input, output] = [0, 1].map((descriptor) => GLib.IOChannel.unix_new(descriptor));

function write(text) {
    const bytes = new TextEncoder().encode(text);
    output.write_chars(bytes, bytes.length);
    output.flush();
}

try {
    if (System.programArgs.length !== 1) throw new Error("Usage: chat.js MODEL");

    const chat = Chat.new(await TextGenerator.new_from_gfile_async(System.programArgs[0]));
    chat.connect("text-added", (_chat, text) => write(text));
    for (let [, line] = input.read_line(); line; [, line] = input.read_line()) {
        await chat.send_async(line.trim());
        write("\n");
    }
} catch (error) {
    printerr(error.message);
    System.exit(1);
}
