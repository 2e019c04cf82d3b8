// Small widgets that several pages use. None of them reads a text as markup.

import Adw from "gi://Adw?version=1";
import Gio from "gi://Gio";
import GLib from "gi://GLib";
import Gtk from "gi://Gtk?version=4.0";
import Pango from "gi://Pango";

Gio._promisify(Gio.File.prototype, "query_info_async");

export function box(properties, ...children) {
    const widget = new Gtk.Box(properties);
    for (const child of children) widget.append(child);
    return widget;
}

export function button(properties, activate) {
    const widget = new Gtk.Button(properties);
    widget.connect("clicked", () => activate());
    return widget;
}

export const margins = (size) => ({
    margin_top: size,
    margin_bottom: size,
    margin_start: size,
    margin_end: size,
});

/** A label that wraps, and whose text can be copied. */
export function paragraph(label, properties = {}) {
    const wrapping = { wrap: true, wrap_mode: Pango.WrapMode.WORD_CHAR };
    return new Gtk.Label({ label, xalign: 0, selectable: true, ...wrapping, ...properties });
}

/** A row reads its title and subtitle as markup, unless it is told otherwise first. */
export function textRow(properties) {
    return Object.assign(new Adw.ActionRow({ use_markup: false }), properties);
}

export function boxedList(selection_mode = Gtk.SelectionMode.NONE) {
    return new Gtk.ListBox({
        selection_mode,
        valign: Gtk.Align.START,
        css_classes: ["boxed-list"],
    });
}

export function setRows(list, rows) {
    while (list.get_row_at_index(0)) list.remove(list.get_row_at_index(0));
    for (const row of rows) list.append(row);
}

/** A scrolling column of a readable width. */
export function column(...children) {
    const layout = { orientation: Gtk.Orientation.VERTICAL, spacing: 18, ...margins(18) };
    return new Gtk.ScrolledWindow({
        hscrollbar_policy: Gtk.PolicyType.NEVER,
        child: new Adw.Clamp({ tightening_threshold: 600, child: box(layout, ...children) }),
    });
}

/** Keeps the end of a growing column in view, unless the user has scrolled up. */
export function followEnd(scrolled) {
    const adjustment = scrolled.vadjustment;
    const findEnd = () => adjustment.upper - adjustment.page_size;
    let follows = true;
    adjustment.connect("value-changed", () => {
        follows = adjustment.value >= findEnd() - 1;
    });
    // Later, since this comes during a layout, which would miss the new value.
    adjustment.connect("changed", () =>
        GLib.idle_add(GLib.PRIORITY_DEFAULT, () => {
            if (follows) adjustment.value = findEnd();
            return GLib.SOURCE_REMOVE;
        }),
    );
    return scrolled;
}

/** GTK does not keep a native dialog alive. From 4.10 on, Gtk.FileDialog does all of this. */
const choosers = new Set();

export function chooseFile(widget, { mimeTypes = [], ...properties }, open) {
    const chooser = new Gtk.FileChooserNative({
        transient_for: widget.root,
        modal: true,
        ...properties,
    });
    if (mimeTypes.length > 0) chooser.filter = new Gtk.FileFilter();
    for (const type of mimeTypes) chooser.filter.add_mime_type(type);
    chooser.connect("response", (_chooser, response) => {
        choosers.delete(chooser);
        if (response === Gtk.ResponseType.ACCEPT) open(chooser.get_file());
    });
    choosers.add(chooser);
    chooser.show();
}

export async function displayName(file, { cancellable }) {
    const info = await file.query_info_async(
        Gio.FILE_ATTRIBUTE_STANDARD_DISPLAY_NAME,
        Gio.FileQueryInfoFlags.NONE,
        GLib.PRIORITY_DEFAULT,
        cancellable,
    );
    return info.get_display_name();
}
