// Writes down what is said in a file, or into the microphone.

import GObject from "gi://GObject";
import Gtk from "gi://Gtk?version=4.0";

import { listen } from "../microphone.js";
import { Page } from "../page.js";
import {
    box,
    boxedList,
    chooseFile,
    column,
    followEnd,
    margins,
    paragraph,
    setRows,
} from "../widgets.js";

imports.searchPath.push(imports.gi.GTensorJs.PATH);
const { Transcriber } = imports.GTensorJs;

function makeRow({ start, text, isFinal }) {
    const clock = `${Math.floor(start / 60)}:${String(Math.floor(start % 60)).padStart(2, "0")}`;
    const time = new Gtk.Label({ label: clock, yalign: 0, css_classes: ["numeric", "dim-label"] });
    const words = paragraph(text.trim(), { css_classes: isFinal ? [] : ["dim-label"] });
    return new Gtk.ListBoxRow({
        activatable: false,
        child: box({ spacing: 12, ...margins(12) }, time, words),
    });
}

export class CaptionsPage extends Page {
    static {
        GObject.registerClass(CaptionsPage);
    }

    #lines = boxedList();
    #content = followEnd(column(this.#lines));
    #provisional = null;

    constructor(model) {
        super(model, {
            title: "Captions",
            icon_name: "media-view-subtitles-symbolic",
            description: "Drop an audio or video file here, or speak into the microphone",
            commands: [
                {
                    label: "Open File…",
                    icon_name: "document-open-symbolic",
                    activate: () => this.choose(),
                },
                {
                    label: "Listen",
                    icon_name: "audio-input-microphone-symbolic",
                    activate: () => this.#listen(),
                },
            ],
        });
    }

    choose() {
        const mimeTypes = ["audio/*", "video/*"];
        chooseFile(this, { title: "Open Sound", mimeTypes }, (file) => this.open(file));
    }

    open(file) {
        this.run(async (step) => {
            const transcriber = await this.load(Transcriber, step);
            const options = step("Transcribing…");
            this.#clear();
            const handler = transcriber.connect("segment-added", (_transcriber, { start, text }) =>
                this.#add({ start, text, isFinal: true }),
            );
            const transcript = await transcriber
                .transcribe_async(file, options)
                .finally(() => transcriber.disconnect(handler));
            if (transcript.text === "") this.root.toast("Nobody speaks in that file");
        });
    }

    #listen() {
        this.run(async (step) => {
            const model = await this.findModel(step);
            const { cancellable } = step("Listening…");
            this.#clear();
            await listen(model, cancellable, (caption) => this.#add(caption));
        });
    }

    #clear() {
        setRows(this.#lines, []);
        this.#provisional = null;
        this.setContent(null);
    }

    /** A caption that is not final is replaced by the next. */
    #add(caption) {
        if (this.#provisional) this.#lines.remove(this.#provisional);
        const row = caption.text === "" ? null : makeRow(caption);
        if (row) this.#lines.append(row);
        this.#provisional = caption.isFinal ? null : row;
        this.setContent(this.#lines.get_row_at_index(0) && this.#content);
    }
}
