import Adw from "gi://Adw?version=1";
import Gdk from "gi://Gdk?version=4.0";
import Gio from "gi://Gio";
import GLib from "gi://GLib";
import GObject from "gi://GObject";
import Gtk from "gi://Gtk?version=4.0";

import { Network } from "./network.js";
import { paintHeat, toTexture } from "./painting.js";

imports.searchPath.push(imports.gi.GTensorJs.PATH);
const { Tensor, TensorError } = imports.GTensorJs;

Gio._promisify(Gio.File.prototype, "query_info_async");

/** Operators run on the main thread, so a photo is shrunk to this before it gets there. */
const MAX_PIXELS = 1 << 20;
/** Cairo draws nothing longer. */
const MAX_SIDE = 32767;
const PERCENT = new Intl.NumberFormat(undefined, { style: "percent", minimumFractionDigits: 1 });

function makeRow({ label, probability }) {
    const row = new Adw.ActionRow({ use_markup: false, title_lines: 1, tooltip_text: label });
    row.title = label;

    const bar = new Gtk.LevelBar({
        value: probability,
        valign: Gtk.Align.CENTER,
        width_request: 100,
    });
    // Without these the bar keeps one colour at any value.
    for (const offset of ["low", "high", "full"]) bar.remove_offset_value(offset);
    bar.update_property([Gtk.AccessibleProperty.LABEL], [`Probability of ${label}`]);
    row.add_suffix(bar);
    row.add_suffix(
        new Gtk.Label({
            label: PERCENT.format(probability),
            width_chars: 6,
            xalign: 1,
            css_classes: ["numeric"],
        }),
    );
    return row;
}

export class Window extends Adw.ApplicationWindow {
    static {
        GObject.registerClass(
            {
                GTypeName: "HeatMapWindow",
                Template: GLib.Uri.resolve_relative(
                    import.meta.url,
                    "window.ui",
                    GLib.UriFlags.NONE,
                ),
                InternalChildren: [
                    "spinner",
                    "progress",
                    "toasts",
                    "pages",
                    "picture",
                    "classes",
                    "images",
                ],
            },
            Window,
        );
    }

    #network;
    #loading = new Gio.Cancellable();
    #opening = null;
    #chooser = null;
    #shown = null;

    constructor(application, modelFile) {
        super({ application });
        this.#network = Network.load(modelFile, this.#loading);
        this.#network.catch((error) => this.#loading.is_cancelled() || this.#toast(error.message));

        const open = new Gio.SimpleAction({ name: "open" });
        open.connect("activate", () => this.#choose());
        this.add_action(open);

        const target = Gtk.DropTarget.new(Gio.File, Gdk.DragAction.COPY);
        target.connect("drop", (_target, file) => {
            this.open(file);
            return true;
        });
        this._toasts.add_controller(target);
        this._classes.connect(
            "row-selected",
            (_list, row) => row && this.#showHeat(row.get_index()),
        );
    }

    vfunc_close_request() {
        this.#loading.cancel();
        this.#opening?.cancel();
        return super.vfunc_close_request();
    }

    /** Each slow step runs on a thread. The last photo stays until this one has classes. */
    async open(file) {
        this.#opening?.cancel();
        const cancellable = new Gio.Cancellable();
        this.#opening = cancellable;
        this._spinner.start();
        this._progress.visible = false;

        let name, image;
        try {
            const info = await file.query_info_async(
                Gio.FILE_ATTRIBUTE_STANDARD_DISPLAY_NAME,
                Gio.FileQueryInfoFlags.NONE,
                GLib.PRIORITY_DEFAULT,
                cancellable,
            );
            name = info.get_display_name();
            image = await Tensor.new_from_image_gfile_async(file, "rgba", MAX_PIXELS, {
                cancellable,
            });
            if (Math.max(...image.shape) > MAX_SIDE)
                throw new Error(`“${name}” is too long to show`);
            const network = await this.#network;
            const result = await network.classify(image, cancellable);
            this.#show({ name, photo: toTexture(image), ...result });

            const progress = (fraction) => this._progress.set({ fraction, visible: true });
            this.#shown.heats = await network.findHeats(image, result, cancellable, progress);
            this.#showHeat(this._classes.get_selected_row().get_index());
        } catch (error) {
            if (cancellable.is_cancelled()) return;
            const isBadImage = !image && error.matches?.(TensorError, TensorError.INVALID_FILE);
            this.#toast(isBadImage ? `“${name}” is not a readable image` : error.message);
        } finally {
            image?.release();
            if (!cancellable.is_cancelled()) {
                this._spinner.stop();
                this._progress.visible = false;
            }
        }
    }

    #choose() {
        // From GTK 4.10 on, Gtk.FileDialog does this too.
        this.#chooser ??= new Gtk.FileChooserNative({
            title: "Open Photo",
            transient_for: this,
            modal: true,
            filter: this._images,
        });
        const handler = this.#chooser.connect("response", (chooser, response) => {
            chooser.disconnect(handler);
            if (response === Gtk.ResponseType.ACCEPT) this.open(chooser.get_file());
        });
        this.#chooser.show();
    }

    #show(result) {
        while (this._classes.get_row_at_index(0))
            this._classes.remove(this._classes.get_row_at_index(0));
        this.#shown = result;
        for (const each of result.classes) this._classes.append(makeRow(each));
        this._classes.select_row(this._classes.get_row_at_index(0));
        this.title = result.name;
        this._pages.visible_child_name = "result";
    }

    #showHeat(index) {
        const { name, photo, crop, classes, heats } = this.#shown;
        if (heats === undefined)
            return this._picture.set({ paintable: photo, alternative_text: name });
        this._picture.paintable = paintHeat(photo, crop, heats[index]);
        this._picture.alternative_text = `${name}, with the heat map of ${classes[index].label}`;
    }

    #toast(text) {
        this._toasts.add_toast(new Adw.Toast({ title: GLib.markup_escape_text(text, -1) }));
    }
}
