// Shows a photo's likeliest classes, and where the network saw each.

import GObject from "gi://GObject";
import Gtk from "gi://Gtk?version=4.0";

import { HeatMapper } from "../heat-map.js";
import { Page } from "../page.js";
import { paintHeat, toTexture } from "../painting.js";
import { boxedList, chooseFile, column, displayName, setRows, textRow } from "../widgets.js";

imports.searchPath.push(imports.gi.GTensorJs.PATH);
const { ImageClassifier, Tensor, TensorError } = imports.GTensorJs;

/** Operators run on the main thread, so a photo is shrunk to this before it gets there. */
const MAX_PIXELS = 1 << 20;
/** Cairo draws nothing longer. */
const MAX_SIDE = 32767;
const PERCENT = new Intl.NumberFormat(undefined, { style: "percent", minimumFractionDigits: 1 });

function makeRow({ label, probability }) {
    const row = textRow({ title: label, title_lines: 1, tooltip_text: label });
    const bar = new Gtk.LevelBar({
        value: probability,
        valign: Gtk.Align.CENTER,
        width_request: 100,
    });
    // Without these the bar keeps one colour at any value.
    for (const offset of ["low", "high", "full"]) bar.remove_offset_value(offset);
    bar.update_property([Gtk.AccessibleProperty.LABEL], [`Probability of ${label}`]);
    row.add_suffix(bar);
    const figure = { width_chars: 6, xalign: 1, css_classes: ["numeric"] };
    row.add_suffix(new Gtk.Label({ label: PERCENT.format(probability), ...figure }));
    return row;
}

async function readPhoto(file, name, options) {
    try {
        return await Tensor.new_from_image_gfile_async(file, "rgba", MAX_PIXELS, options);
    } catch (error) {
        const isBad = error.matches(TensorError, TensorError.INVALID_FILE);
        throw isBad ? new Error(`“${name}” is not a readable image`) : error;
    }
}

export class PhotosPage extends Page {
    static {
        GObject.registerClass(PhotosPage);
    }

    #picture = new Gtk.Picture({ vexpand: true, height_request: 180 });
    #classes = boxedList(Gtk.SelectionMode.BROWSE);
    #content = column(this.#picture, this.#classes);
    #mapper = null;
    #shown = null;

    constructor(model) {
        super(model, {
            title: "Photos",
            icon_name: "image-x-generic-symbolic",
            description: "Drop a photo here to see what the network finds in it, and where",
            commands: [
                {
                    label: "Open Photo…",
                    icon_name: "document-open-symbolic",
                    activate: () => this.choose(),
                },
            ],
        });
        this.#classes.update_property([Gtk.AccessibleProperty.LABEL], ["Likeliest classes"]);
        this.#classes.connect("row-selected", (_list, row) => row && this.#paint(row.get_index()));
    }

    choose() {
        chooseFile(this, { title: "Open Photo", mimeTypes: ["image/*"] }, (file) =>
            this.open(file),
        );
    }

    /** The last photo stays until this one has classes. */
    open(file) {
        this.run(async (step) => {
            const reading = step("Reading the photo…");
            const name = await displayName(file, reading);
            const image = await readPhoto(file, name, reading);
            try {
                if (Math.max(...image.shape) > MAX_SIDE)
                    throw new Error(`“${name}” is too long to show`);
                this.#mapper ??= new HeatMapper(await this.load(ImageClassifier, step));
                const result = await this.#mapper.classify(image, step("Classifying…"));

                for (const heat of this.#shown?.heats ?? []) heat.release();
                this.#shown = { name, photo: toTexture(image), ...result };
                setRows(this.#classes, result.classes.map(makeRow));
                this.#classes.select_row(this.#classes.get_row_at_index(0));
                this.setContent(this.#content);

                this.#shown.heats = await this.#mapper.findHeats(
                    image,
                    result,
                    step("Finding where…"),
                );
                this.#paint(this.#classes.get_selected_row().get_index());
            } finally {
                image.release();
            }
        });
    }

    #paint(index) {
        const { name, photo, crop, classes, heats } = this.#shown;
        this.#picture.paintable = heats ? paintHeat(photo, crop, heats[index]) : photo;
        this.#picture.alternative_text = heats
            ? `${name}, with the heat map of ${classes[index].label}`
            : name;
    }
}
