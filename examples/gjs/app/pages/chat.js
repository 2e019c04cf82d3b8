// A conversation. A Chat is a list model, and a reply's text grows, so the widgets only bind to them.

import Adw from "gi://Adw?version=1";
import GObject from "gi://GObject";
import Gtk from "gi://Gtk?version=4.0";

import { Page } from "../page.js";
import { box, boxedList, button, column, followEnd, margins, paragraph } from "../widgets.js";

imports.searchPath.push(imports.gi.GTensorJs.PATH);
const { Chat, TextGenerator } = imports.GTensorJs;

function makeRow(message) {
    const author = message.role === "user" ? "You" : "Model";
    const heading = new Gtk.Label({
        label: author,
        xalign: 0,
        css_classes: ["caption-heading", "dim-label"],
    });
    const text = paragraph("");
    message.bind_property("text", text, "label", GObject.BindingFlags.SYNC_CREATE);
    const layout = { orientation: Gtk.Orientation.VERTICAL, spacing: 3, ...margins(12) };
    return new Gtk.ListBoxRow({ activatable: false, child: box(layout, heading, text) });
}

export class ChatPage extends Page {
    static {
        GObject.registerClass(ChatPage);
    }

    #messages = boxedList();
    #content = followEnd(column(this.#messages));
    #entry = new Gtk.Entry({ hexpand: true, placeholder_text: "Write a message" });
    #chat = null;

    constructor(model) {
        super(model, {
            title: "Chat",
            icon_name: "chat-message-new-symbolic",
            description: "Talk with a small language model. It is often wrong.",
            commands: [
                {
                    label: "New Chat",
                    icon_name: "list-add-symbolic",
                    activate: () => this.run(() => this.#chat?.clear()),
                    welcomes: false,
                },
            ],
        });
        this.#entry.connect("activate", () => this.#send());
        const send = button({ label: "Send" }, () => this.#send());
        const child = box(
            { css_classes: ["linked"], ...margins(18), margin_top: 6 },
            this.#entry,
            send,
        );
        this.append(new Adw.Clamp({ tightening_threshold: 600, child }));
    }

    #send() {
        const { text } = this.#entry;
        if (this.isBusy || text.trim() === "") return;
        this.run(async (step) => {
            this.#chat ??= this.#start(await this.load(TextGenerator, step));
            const { cancellable } = step("Replying…");
            const length = this.#chat.get_n_items();
            if (this.#entry.text === text) this.#entry.text = "";
            try {
                await this.#chat.send_async(text, { cancellable });
            } finally {
                // A message that got no reply leaves the chat, so the user gets it back.
                if (this.#chat.get_n_items() === length) this.#entry.text ||= text;
            }
        });
    }

    #start(generator) {
        // Without the penalty, a model this small often repeats itself for ever.
        const chat = new Chat({ generator, repetition_penalty: 1.1 });
        chat.connect("items-changed", () =>
            this.setContent(chat.get_n_items() > 0 ? this.#content : null),
        );
        this.#messages.bind_model(chat, makeRow);
        return chat;
    }
}
