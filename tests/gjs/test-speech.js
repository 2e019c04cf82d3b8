import GLib from "gi://GLib";

import { assertEqual, assertRejects, assertThrows, runTests } from "./harness.js";

imports.searchPath.push(imports.gi.GTensorJs.PATH);
const { AudioReader, Synthesizer, Tensor, TensorError, Transcriber } = imports.GTensorJs;

const MODELS = `${GLib.getenv("GTENSOR_SOURCE")}/tests/tasks/models`;
const transcriber = await Transcriber.new_from_gfile_async(`${MODELS}/whisper`);
// A second of a tone in syllables. The model says the same whatever it hears.
const times = Tensor.linspace(0, 1, 16000);
const sound = times.mul(3000).sin().mul(times.mul(16).sin()).mul(0.5);
const segment = { start: 0, end: 1, text: "Hello, café." };

await runTests({
    async "segments stream before the promise settles"() {
        const streamed = [];
        const id = transcriber.connect("segment-added", (_, each) => streamed.push(String(each)));
        const transcript = await transcriber.transcribe_async(sound);
        transcriber.disconnect(id);
        assertEqual([streamed, String(transcript)], [[segment.text], segment.text]);
        assertEqual(JSON.parse(JSON.stringify(transcript)), {
            text: segment.text,
            language: "de",
            duration: 1,
            segments: [segment],
        });
    },

    async "a sound is saved, read and transcribed"() {
        const folder = GLib.dir_make_tmp(null);
        const path = `${folder}/a.flac`;
        await sound.save_audio_to_gfile_async(path, 16000);
        const reader = await AudioReader.new_from_gfile_async(path, { channels: 2 });
        assertEqual([reader.sampleRate, (await reader.read_async(100)).shape], [16000, [2, 100]]);
        assertEqual(
            reader
                .read()
                .sub(sound.narrow(0, 100, 15900))
                .abs()
                .max()
                .item() < 1e-4,
            true,
        );
        assertEqual(transcriber.transcribe(path).text, segment.text);
        GLib.unlink(path);
        GLib.rmdir(folder);
    },

    async speaking() {
        const voice = await Synthesizer.new_from_gfile_async(`${MODELS}/voice`);
        const sentences = [];
        voice.connect("sentence-added", (_voice, samples, text) => sentences.push([samples, text]));
        const whole = await voice.speak_async("One. Two.");
        assertEqual(
            sentences.map(([, text]) => text),
            ["One.", "Two."],
        );
        assertEqual(Tensor.cat(sentences.map(([samples]) => samples)).to_array(), whole.to_array());
        assertThrows(() => Object.assign(voice, { speed: 9 }), RangeError, "speed");
        voice.speaker = "nobody";
        await assertRejects(voice.speak_async("a"), TensorError, "nobody");
    },
});
