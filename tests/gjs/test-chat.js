import Gio from "gi://Gio";
import GLib from "gi://GLib";

import { assertEqual, assertRejects, assertThrows, runTests } from "./harness.js";

imports.searchPath.push(imports.gi.GTensorJs.PATH);
const { Chat, StopReason, TensorError, TextGenerator } = imports.GTensorJs;

const MODELS = `${GLib.getenv("GTENSOR_SOURCE")}/tests/tasks/models`;
const [, json] = GLib.file_get_contents(`${MODELS}/expected.json`);
const expected = JSON.parse(new TextDecoder().decode(json));
const { completions, prompts, questions, replies } = expected;
const generator = await TextGenerator.new_from_gfile_async(`${MODELS}/llama`);

await runTests({
    async "completions that overlap"() {
        const texts = await Promise.all(prompts.map((text) => generator.complete_async(text)));
        assertEqual(texts, completions);
        assertEqual(generator.complete({ prompt: prompts[0] }), completions[0]);
        const reply = await generator.complete_full_async(prompts[1]);
        assertEqual([reply.stop_reason, reply.replyTokens], [StopReason.MAX_TOKENS, 12]);
    },

    async scores() {
        const scores = (await generator.score_async(prompts[1])).to_doubles();
        const errors = expected.log_probabilities.map((log, i) => Math.abs(log - scores[i]));
        assertEqual(Math.max(...errors) < 1e-4, true);
    },

    async "a reply streams before its promise settles"() {
        const chat = Chat.new(generator);
        let streamed = "";
        chat.connect("text-added", (_chat, text) => {
            streamed += text;
        });
        const reply = chat.send_async(questions[0]);
        await assertRejects(chat.send_async("x"), TensorError, "still writing");
        assertEqual([await reply, streamed], [replies[0], replies[0]]);
        assertEqual(chat.send(questions[1]), replies[1]);
    },

    "a chat is saved as JSON, and restored"() {
        const [chat, restored] = [Chat.new(generator), new Chat({ generator })];
        chat.send(questions[0]);
        for (const { role, text } of JSON.parse(JSON.stringify(chat))) restored.append(role, text);
        assertEqual([...restored].map(String), [
            `user: ${questions[0]}`,
            `assistant: ${replies[0]}`,
        ]);
        assertEqual(restored.send(questions[1]), replies[1]);
    },

    async "a cancel rejects the promise"() {
        const [chat, cancellable] = [Chat.new(generator), new Gio.Cancellable()];
        cancellable.cancel();
        await assertRejects(chat.send_async("x", { cancellable }), Gio.IOErrorEnum, "cancelled");
        assertEqual([chat.get_n_items(), chat.busy], [0, false]);
    },

    options() {
        const chat = Chat.new(generator);
        chat.jsonSchema = { enum: ["yes"] };
        chat.template_variables = { enable_thinking: false };
        chat.stopStrings = "y";
        assertEqual(chat.render_prompt("x").endsWith("(briefly)"), true);
        assertEqual(JSON.parse(chat.send("x")), "yes");
        chat.json_schema = null;
        assertEqual([chat.jsonSchema, chat.stop_strings], [null, ["y"]]);
        assertThrows(() => Object.assign(chat, { top_p: 2 }), RangeError, "top_p");
    },
});
