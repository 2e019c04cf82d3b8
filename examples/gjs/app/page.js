// What the pages share: a welcome, a model that is loaded at its first use, and one job at a time,
// which shows its progress, can be stopped, and reports its error as a toast.

import Adw from "gi://Adw?version=1";
import Gio from "gi://Gio";
import GObject from "gi://GObject";
import Gtk from "gi://Gtk?version=4.0";

import { download, findInCache, mayDownload } from "./download.js";
import { box, button } from "./widgets.js";

const { CENTER } = Gtk.Align;
const { VERTICAL } = Gtk.Orientation;

export class Page extends Gtk.Box {
    static {
        GObject.registerClass(Page);
    }

    #model;
    #task = null;
    #cancellable = null;
    #lastJob = Promise.resolve();
    #stack = new Gtk.Stack({ vexpand: true, transition_type: Gtk.StackTransitionType.CROSSFADE });
    #spinner = new Gtk.Spinner();
    #status = new Gtk.Label({ hexpand: true, xalign: 0 });
    #progress = new Gtk.ProgressBar({ valign: CENTER });
    #banner = new Gtk.Revealer();

    /** `about` has a title, an icon_name, a description, and commands for the buttons. */
    constructor(model, about) {
        super({ orientation: VERTICAL });
        [this.#model, this.about] = [model, about];

        const stop = button({ label: "Stop" }, () => this.stop());
        const parts = [this.#spinner, this.#status, this.#progress, stop];
        this.#banner.child = box({ css_classes: ["toolbar"], margin_start: 12 }, ...parts);
        this.append(this.#banner);

        const { title, icon_name, description, commands } = about;
        const pills = commands
            .filter(({ welcomes = true }) => welcomes)
            .map(({ label, activate }) => button({ label, css_classes: ["pill"] }, activate));
        pills[0]?.add_css_class("suggested-action");
        const child = box({ orientation: VERTICAL, spacing: 12, halign: CENTER }, ...pills);
        this.#stack.add_named(
            new Adw.StatusPage({ title, icon_name, description, child }),
            "welcome",
        );
        this.append(this.#stack);
    }

    /** Shows a widget in place of the welcome, or for null the welcome again. */
    setContent(widget) {
        if (widget === null) return this.#stack.set_visible_child_name("welcome");
        if (widget.parent === null) this.#stack.add_child(widget);
        this.#stack.visible_child = widget;
    }

    get isBusy() {
        return this.#cancellable !== null;
    }

    stop() {
        this.#cancellable?.cancel();
    }

    /**
     * Stops the last job, and runs `work(step)` as the next. `step(text)` shows the text, and gives
     * the { cancellable, progress } that every _async call of GTensor takes.
     */
    run(work) {
        this.stop();
        const cancellable = new Gio.Cancellable();
        this.#cancellable = cancellable;
        // A stopped job may still report results, so the next waits for its end.
        this.#lastJob = this.#lastJob.then(() => this.#perform(work, cancellable));
    }

    /** Gives the model's path. A user who declines its download stops the job. */
    async findModel(step) {
        const { cancellable } = step("Finding the model…");
        const path = this.#model.path ?? (await findInCache(this.#model));
        if (path !== null) return path;
        if (!(await mayDownload(this.#model, this.root, cancellable))) cancellable.cancel();
        return await download(this.#model, step("Downloading the model…"));
    }

    /** Gives the model as a task of that class. */
    async load(Task, step) {
        this.#task ??= await Task.new_from_gfile_async(
            await this.findModel(step),
            step("Loading the model…"),
        );
        return this.#task;
    }

    async #perform(work, cancellable) {
        const progress = (fraction) => this.#progress.set({ fraction, visible: true });
        const step = (text) => {
            cancellable.set_error_if_cancelled();
            this.#showStatus(text);
            return { cancellable, progress };
        };
        try {
            await work(step);
        } catch (error) {
            if (!cancellable.is_cancelled()) this.root.toast(error.message);
        }
        if (this.#cancellable !== cancellable) return;
        this.#cancellable = null;
        this.#showStatus(null);
    }

    #showStatus(text) {
        if (text !== null) this.#status.label = text;
        this.#progress.visible = false;
        this.#spinner.spinning = this.#banner.reveal_child = text !== null;
    }
}
