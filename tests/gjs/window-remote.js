// Uses the heat map example's window on behalf of test_window.py, from inside its process. Each line
// of the standard input names an action and its arguments in JSON, and is answered with what the
// window shows once it has settled.

import Adw from "gi://Adw?version=1";
import Gio from "gi://Gio";
import GLib from "gi://GLib";
import Gtk from "gi://Gtk?version=4.0";
import System from "system";

imports.searchPath.push(imports.gi.GTensorJs.PATH);
const { ImageClassifier, Tensor, get_used_memory } = imports.GTensorJs;

const turn = (priority) => new Promise((resolve) => GLib.idle_add(priority, resolve));

/** What happened to the slow calls since the last answer. */
const events = [];
let whileDecoding = null;

function* descendants(widget) {
    for (const child of widget) {
        yield child;
        yield* descendants(child);
    }
}

const getWindow = () => Gio.Application.get_default().get_windows()[0];
const findAll = (kind, root = getWindow()) =>
    [...descendants(root)].filter((each) => each instanceof kind);
const find = (kind, root) => findAll(kind, root)[0];

/** Notes whether the main loop turns between the start of a call and its end. */
function watch(owner, name, stage) {
    const call = owner[name];
    owner[name] = async function (...given) {
        let isLive = false;
        turn(GLib.PRIORITY_HIGH).then(() => {
            isLive = true;
            if (stage === "decode") whileDecoding?.();
        });
        try {
            const result = await call.apply(this, given);
            events.push(`${stage} ${isLive ? "live" : "blocking"}`);
            return result;
        } catch (error) {
            events.push(
                `${stage} ${error.matches(Gio.IOErrorEnum, Gio.IOErrorEnum.CANCELLED) ? "cancelled" : "failed"}`,
            );
            throw error;
        }
    };
}

function drop(uri) {
    const target = find(Adw.ToastOverlay).observe_controllers().get_item(0);
    target.emit("drop", Gio.File.new_for_uri(uri), 0, 0);
    if (find(Gtk.Spinner).spinning) events.push("spinner");
}

const ACTIONS = {
    wait() {},
    drop,
    interrupt(first, second) {
        whileDecoding = () => {
            whileDecoding = null;
            drop(second);
        };
        drop(first);
    },
    interrupt_heat(first, second) {
        const bar = find(Gtk.ProgressBar);
        const handler = bar.connect("notify::visible", () => {
            bar.disconnect(handler);
            events.push(`heat pending: ${find(Gtk.Picture).alternative_text}`);
            turn(GLib.PRIORITY_HIGH).then(() => drop(second));
        });
        drop(first);
    },
    select(index) {
        find(Gtk.ListBox).select_row(findAll(Adw.ActionRow)[index]);
    },
};

function savePicture(paintable, path) {
    const size = [paintable.get_intrinsic_width(), paintable.get_intrinsic_height()];
    const snapshot = new Gtk.Snapshot();
    paintable.snapshot(snapshot, ...size);
    getWindow().get_renderer().render_texture(snapshot.to_node(), null).save_to_png(path);
}

function describeRow(row) {
    const texts = findAll(Gtk.Label, row)
        .map((label) => label.get_text())
        .filter(Boolean);
    return { texts, bar: find(Gtk.LevelBar, row).value, selected: row.is_selected() };
}

/** The text of the toast on show, which then goes. */
function takeToast() {
    const widget = [...find(Adw.ToastOverlay)].find((each) => each.css_name === "toast");
    if (widget === undefined) return null;
    const text = find(Gtk.Label, widget).get_text();
    findAll(Gtk.Button, widget).at(-1).emit("clicked");
    return text;
}

async function settle() {
    do await turn(GLib.PRIORITY_LOW);
    while (!getWindow() || find(Gtk.Spinner).spinning);
}

function describe(picturePath) {
    const picture = find(Gtk.Picture);
    if (picturePath) savePicture(picture.paintable, picturePath);
    System.gc();
    return {
        title: getWindow().title,
        is_empty: find(Gtk.Stack, find(Adw.ToastOverlay)).visible_child instanceof Adw.StatusPage,
        has_progress: find(Gtk.ProgressBar).visible,
        rows: findAll(Adw.ActionRow).map(describeRow),
        alternative_text: picture.alternative_text,
        toast: takeToast(),
        // The network runs many times for a photo.
        events: events
            .splice(0)
            .filter((each, i, all) => !(each === "run live" && all[i - 1] === each)),
        used_memory: get_used_memory(),
    };
}

async function serve() {
    // libadwaita 1.2 crashes if a toast is dismissed in the instant in which it starts to slide in.
    Gtk.Settings.get_default().gtk_enable_animations = false;
    await settle();
    const input = GLib.IOChannel.unix_new(0);
    for (;;) {
        const [status, line] = input.read_line();
        if (status !== GLib.IOStatus.NORMAL) return getWindow().close();
        const { action, given, picture } = JSON.parse(line);
        ACTIONS[action](...given);
        await settle();
        print(JSON.stringify(describe(picture)));
    }
}

watch(ImageClassifier, "new_from_gfile_async", "load");
watch(Tensor, "new_from_image_gfile_async", "decode");
watch(ImageClassifier.prototype, "classify_async", "run");

GLib.idle_add(GLib.PRIORITY_HIGH, () => {
    serve().catch((error) => {
        printerr(`${error}\n${error.stack}`);
        Gio.Application.get_default().quit();
    });
});
