// The window: a switcher for the pages, their buttons, and toasts.

import Adw from "gi://Adw?version=1";
import Gdk from "gi://Gdk?version=4.0";
import Gio from "gi://Gio";
import GLib from "gi://GLib";
import GObject from "gi://GObject";
import Gtk from "gi://Gtk?version=4.0";

import { box, button, margins, paragraph } from "./widgets.js";

const { SYNC_CREATE } = GObject.BindingFlags;

export class Window extends Adw.ApplicationWindow {
    static {
        GObject.registerClass(Window);
    }

    #stack = new Adw.ViewStack({ vexpand: true });
    #toasts = new Adw.ToastOverlay({ child: this.#stack });
    #pages;

    constructor(application, pages) {
        super({ application, default_width: 720, default_height: 720, width_request: 360 });
        this.#pages = pages;

        const buttons = new Gtk.Stack({ hhomogeneous: false });
        for (const page of pages) {
            const { title, icon_name, commands } = page.about;
            this.#stack.add_titled_with_icon(page, title, title, icon_name);
            const icons = commands.map(({ label, icon_name, activate }) =>
                button({ icon_name, tooltip_text: label }, activate),
            );
            buttons.add_named(box({ spacing: 6 }, ...icons), title);
        }
        this.#stack.bind_property("visible-child-name", buttons, "visible-child-name", SYNC_CREATE);

        // In a narrow window, the switcher moves to the bottom.
        const title = new Adw.ViewSwitcherTitle({
            stack: this.#stack,
            title: GLib.get_application_name(),
        });
        const bottomBar = new Adw.ViewSwitcherBar({ stack: this.#stack });
        title.bind_property("title-visible", bottomBar, "reveal", SYNC_CREATE);
        const header = new Adw.HeaderBar({
            title_widget: title,
            centering_policy: Adw.CenteringPolicy.STRICT,
        });
        header.pack_start(buttons);
        this.content = box(
            { orientation: Gtk.Orientation.VERTICAL },
            header,
            this.#toasts,
            bottomBar,
        );

        const open = new Gio.SimpleAction({ name: "open" });
        open.connect("activate", () => this.#stack.visible_child.choose?.());
        this.add_action(open);

        const target = Gtk.DropTarget.new(Gio.File, Gdk.DragAction.COPY);
        target.connect("drop", (_target, file) => {
            const page = this.#stack.visible_child;
            page.open?.(file);
            return page.open !== undefined;
        });
        this.#toasts.add_controller(target);
    }

    /** A toast's own title would be cut to a line, and would read a file's name as markup. */
    toast(text) {
        const custom_title = paragraph(text, { selectable: false, ...margins(6) });
        this.#toasts.add_toast(new Adw.Toast({ custom_title }));
    }

    vfunc_close_request() {
        for (const page of this.#pages) page.stop();
        return super.vfunc_close_request();
    }
}
