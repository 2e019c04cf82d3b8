// Writes down what is said in an audio or video file: gjs -m transcribe.js MODEL FILE
//
// MODEL is the folder of a Whisper model.

import System from "system";

imports.searchPath.push(imports.gi.GTensorJs.PATH);
const { Transcriber } = imports.GTensorJs;

try {
    if (System.programArgs.length !== 2) throw new Error("Usage: transcribe.js MODEL FILE");

    const [model, file] = System.programArgs;
    const transcriber = await Transcriber.new_from_gfile_async(model);
    transcriber.connect("segment-added", (_transcriber, { start, text }) => {
        print(`${start.toFixed(0)} s: ${text}`);
    });
    await transcriber.transcribe_async(file);
} catch (error) {
    printerr(error.message);
    System.exit(1);
}
