// Finds the passages of a folder's text files that are nearest in meaning to what you type.

import GLib from "gi://GLib";
import GObject from "gi://GObject";
import Gtk from "gi://Gtk?version=4.0";

import { passagesOf, readFolder } from "../../text-files.js";
import { Page } from "../page.js";
import { boxedList, chooseFile, column, paragraph, setRows, textRow } from "../widgets.js";

imports.searchPath.push(imports.gi.GTensorJs.PATH);
const { TextEmbedder, tidy } = imports.GTensorJs;

const TOP = 10;

const letGtkRun = () =>
    new Promise((resolve) => GLib.idle_add(GLib.PRIORITY_DEFAULT_IDLE, resolve));

async function readPassages(folder, tokenizer, { cancellable }) {
    const [passages, skipped] = [[], []];
    for await (const { name, text } of readFolder(
        folder,
        (...why) => skipped.push(why),
        cancellable,
    ))
        for (const passage of passagesOf(text, tokenizer)) {
            // Cutting a long file would otherwise hold up the window.
            if (passages.push({ name, ...passage }) % 20 === 0) await letGtkRun();
            cancellable.set_error_if_cancelled();
        }
    if (passages.length === 0) throw new Error("The folder has no text to search");
    return { passages, skipped };
}

function makeRow({ name, line, text }) {
    return textRow({
        title: text.replace(/\s+/g, " "),
        title_lines: 3,
        subtitle: `${name}, line ${line}`,
    });
}

export class SearchPage extends Page {
    static {
        GObject.registerClass(SearchPage);
    }

    #entry = new Gtk.SearchEntry({ placeholder_text: "Ask in your own words" });
    #results = boxedList();
    #summary = paragraph("", { css_classes: ["dim-label"] });
    #content = column(this.#entry, this.#results, this.#summary);
    #index = null;

    constructor(model) {
        super(model, {
            title: "Search",
            icon_name: "system-search-symbolic",
            description: "Drop a folder here to search its text files by meaning",
            commands: [
                {
                    label: "Open Folder…",
                    icon_name: "folder-open-symbolic",
                    activate: () => this.choose(),
                },
            ],
        });
        this.#entry.connect("search-changed", () => this.#search());
    }

    choose() {
        const action = Gtk.FileChooserAction.SELECT_FOLDER;
        chooseFile(this, { title: "Open Folder", action }, (folder) => this.open(folder));
    }

    open(folder) {
        this.run(async (step) => {
            const embedder = await this.load(TextEmbedder, step);
            const { passages, skipped } = await readPassages(
                folder,
                embedder.tokenizer,
                step("Reading…"),
            );
            const texts = passages.map(({ text }) => text);
            const vectors = await embedder.embed_async(texts, step("Indexing…"));

            this.#index?.vectors.release();
            this.#index = { embedder, passages, vectors };
            this.#summary.label = `Passages: ${passages.length}. Files skipped: ${skipped.length}.`;
            this.#summary.tooltip_text = skipped
                .slice(0, TOP)
                .map((why) => why.join(": "))
                .join("\n");
            this.setContent(this.#content);
            this.#entry.grab_focus();
            await this.#search();
        });
    }

    /** This is no job, since it must not stop one that is indexing the next folder. */
    async #search() {
        const query = this.#entry.text;
        if (query.trim() === "") return this.#show([]);
        try {
            const wanted = await this.#index.embedder.embed_async([query]);
            if (query !== this.#entry.text) return;

            // The vectors have unit length, so their products are cosines.
            const { passages, vectors } = this.#index;
            const count = Math.min(TOP, passages.length);
            const places = tidy(() => vectors.matmul(wanted.at(0)).topk(count)[1].to_array());
            this.#show(places.map((place) => passages[place]));
        } catch (error) {
            this.root.toast(error.message);
        }
    }

    #show(passages) {
        setRows(this.#results, passages.map(makeRow));
        this.#results.visible = passages.length > 0;
    }
}
