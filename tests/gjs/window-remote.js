// Uses the example app's window on behalf of app_remote.py, from inside its process. Each line of the
// standard input names an action and its arguments in JSON, and is answered with what the current page
// shows once it has settled.

import Adw from "gi://Adw?version=1";
import Gio from "gi://Gio";
import GLib from "gi://GLib";
import Gst from "gi://Gst?version=1.0";
import Gtk from "gi://Gtk?version=4.0";
import System from "system";

imports.searchPath.push(imports.gi.GTensorJs.PATH);
const gt = imports.GTensorJs;

const turn = (priority) => new Promise((resolve) => GLib.idle_add(priority, resolve));

/** What happened to the slow calls, and what the banner said, since the last answer. */
const [events, statuses] = [[], []];
let [nRunning, lastResult, stoppedStage, whileDecoding] = [0, null, null, null];
let [nEncodes, mostEncodes] = [0, 0];

function* descendants(widget) {
    for (const child of widget) {
        yield child;
        yield* descendants(child);
    }
}

const getWindow = () => Gio.Application.get_default().get_windows()[0];
const getPage = () => find(Adw.ViewStack, getWindow()).visible_child;
const getDialog = () =>
    Gtk.Window.list_toplevels().find((each) => each instanceof Adw.MessageDialog && each.visible);
const findAll = (kind, root = getPage()) =>
    [...descendants(root)].filter((each) => each instanceof kind);
const find = (kind, root) => findAll(kind, root)[0];
const findEntry = () => find(Gtk.SearchEntry) ?? find(Gtk.Entry);
const findStatus = (page) => find(Gtk.Label, find(Gtk.Revealer, page));

async function waitUntil(isDone) {
    do await turn(GLib.PRIORITY_LOW);
    while (!isDone());
}

/** Notes whether the main loop turns between the start of a call and its end. */
function watch(owner, name, stage) {
    const call = owner[name];
    owner[name] = async function (...given) {
        let isLive = false;
        turn(GLib.PRIORITY_HIGH).then(() => {
            isLive = true;
            if (stage === "decode") whileDecoding?.();
        });
        if (stage === stoppedStage) {
            stoppedStage = null;
            click("Stop");
        }
        nRunning++;
        try {
            const result = await call.apply(this, given);
            events.push(`${stage} ${isLive ? "live" : "blocking"}`);
            if (typeof result === "string") lastResult = result;
            return result;
        } catch (error) {
            const isCancel = error.matches(Gio.IOErrorEnum, Gio.IOErrorEnum.CANCELLED);
            events.push(`${stage} ${isCancel ? "cancelled" : "failed"}`);
            throw error;
        } finally {
            nRunning--;
        }
    };
}

/** Tokenizing blocks, so this counts its calls between two turns of the main loop. */
function countEncodes() {
    const { encode } = gt.Tokenizer.prototype;
    gt.Tokenizer.prototype.encode = function (text) {
        if (nEncodes++ === 0) turn(GLib.PRIORITY_HIGH).then(() => (nEncodes = 0));
        mostEncodes = Math.max(mostEncodes, nEncodes);
        return encode.call(this, text);
    };
}

function drop(uri) {
    const target = find(Adw.ToastOverlay, getWindow()).observe_controllers().get_item(0);
    target.emit("drop", Gio.File.new_for_uri(uri), 0, 0);
}

/** A button of the page, or else of the header bar. */
function click(text) {
    [...findAll(Gtk.Button), ...findAll(Gtk.Button, find(Adw.HeaderBar, getWindow()))]
        .find((button) => button.label === text || button.tooltip_text === text)
        .emit("clicked");
}

const { parse_launch_full } = Gst;

const ACTIONS = {
    wait() {},
    wait_for: (status) => waitUntil(() => findStatus().label === status),
    wait_for_progress: () =>
        waitUntil(() => find(Gtk.ProgressBar).visible && find(Gtk.ProgressBar).fraction > 0),
    show: (title) => find(Adw.ViewStack, getWindow()).set_visible_child_name(title),
    drop,
    click,
    async type(text) {
        const entry = findEntry();
        entry.text = text;
        // A search entry waits for a pause in the typing.
        if (entry instanceof Gtk.SearchEntry)
            await new Promise((resolve) => entry.connect("search-changed", resolve));
        else entry.emit("activate");
    },
    answer(response) {
        const labels = { close: "_Cancel", download: "_Download" };
        findAll(Gtk.Button, getDialog())
            .find((button) => button.label === labels[response])
            .emit("clicked");
    },
    stop_at(stage) {
        stoppedStage = stage;
    },
    /** The tests never open the machine's microphone. */
    plug_in(source) {
        Gst.parse_launch_full = (text, ...rest) =>
            parse_launch_full(text.replace("autoaudiosrc", source), ...rest);
    },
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
            if (!bar.visible || findStatus().label !== "Finding where…") return;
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

/** Without any markup that a label obeyed. */
const shownTexts = (root) =>
    findAll(Gtk.Label, root)
        .map((label) => label.get_text())
        .filter(Boolean);

function describeRow(row) {
    const bar = find(Gtk.LevelBar, row)?.value;
    return { texts: shownTexts(row), bar, selected: row.is_selected() };
}

/** The text of the toast on show, which then goes. */
function takeToast() {
    const toasts = [...find(Adw.ToastOverlay, getWindow())];
    const widget = toasts.find((each) => each.css_name === "toast");
    if (widget === undefined) return null;
    const [text] = shownTexts(widget);
    findAll(Gtk.Button, widget).at(-1).emit("clicked");
    return text;
}

const settle = () => waitUntil(() => getDialog() || (!getPage().isBusy && nRunning === 0));

function describe(picturePath) {
    const [picture, bar] = [find(Gtk.Picture), find(Gtk.ProgressBar)];
    if (picturePath) savePicture(picture.paintable, picturePath);
    const most_encodes_in_a_turn = mostEncodes;
    mostEncodes = 0;
    System.gc();
    return {
        is_empty: find(Gtk.Stack).visible_child instanceof Adw.StatusPage,
        is_busy: find(Gtk.Spinner).spinning,
        has_progress: bar.visible,
        progress: bar.fraction,
        rows: findAll(Gtk.ListBoxRow).map(describeRow),
        labels: shownTexts(),
        entry: findEntry()?.text,
        alternative_text: picture?.alternative_text,
        question: getDialog()?.body,
        toast: takeToast(),
        statuses: statuses.splice(0),
        // The network runs many times for a photo.
        events: events
            .splice(0)
            .filter((each, i, all) => !(each === "run live" && all[i - 1] === each)),
        last_result: lastResult,
        most_encodes_in_a_turn,
        used_memory: gt.get_used_memory(),
    };
}

async function serve() {
    // libadwaita 1.2 crashes if a toast is dismissed in the instant in which it starts to slide in.
    Gtk.Settings.get_default().gtk_enable_animations = false;
    for (const page of find(Adw.ViewStack, getWindow()))
        findStatus(page).connect("notify::label", ({ label }) => statuses.push(label));
    await settle();
    const input = GLib.IOChannel.unix_new(0);
    for (;;) {
        const [status, line] = input.read_line();
        if (status !== GLib.IOStatus.NORMAL) return getWindow().close();
        const { action, given, picture, settles } = JSON.parse(line);
        await ACTIONS[action](...given);
        if (settles) await settle();
        print(JSON.stringify(describe(picture)));
    }
}

for (const Task of [gt.ImageClassifier, gt.TextEmbedder, gt.TextGenerator, gt.Transcriber])
    watch(Task, "new_from_gfile_async", "load");
watch(gt.Tensor, "new_from_image_gfile_async", "decode");
watch(gt.ImageClassifier.prototype, "classify_async", "run");
watch(gt.TextEmbedder.prototype, "embed_async", "embed");
watch(gt.Chat.prototype, "send_async", "send");
watch(gt.Transcriber.prototype, "transcribe_async", "transcribe");
countEncodes();

GLib.idle_add(GLib.PRIORITY_HIGH, () => {
    serve().catch((error) => {
        printerr(`${error}\n${error.stack}`);
        Gio.Application.get_default().quit();
    });
});
