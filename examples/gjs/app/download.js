// Nothing goes online before the user agrees. A model that is in the cache needs no question.

import Adw from "gi://Adw?version=1";
import Gio from "gi://Gio";
import GLib from "gi://GLib";

imports.searchPath.push(imports.gi.GTensorJs.PATH);
const { Hub } = imports.GTensorJs;

/** Gives the model's folder, or null if any of it is missing. */
export async function findInCache({ name }) {
    try {
        return await new Hub({ offline: true }).fetch_async(name);
    } catch (error) {
        if (error.matches(Gio.IOErrorEnum, Gio.IOErrorEnum.NOT_FOUND)) return null;
        throw error;
    }
}

export async function mayDownload({ name, size }, window, cancellable) {
    cancellable.set_error_if_cancelled();
    const dialog = new Adw.MessageDialog({
        transient_for: window,
        heading: "Download the Model?",
        body: `This needs ${name} from Hugging Face, about ${GLib.format_size(size)}. It is downloaded once, and then runs on this computer.`,
        default_response: "download",
    });
    dialog.add_response("close", "_Cancel");
    dialog.add_response("download", "_Download");
    dialog.set_response_appearance("download", Adw.ResponseAppearance.SUGGESTED);

    const answer = new Promise((resolve) => {
        dialog.connect("response", (_dialog, id) => {
            // libadwaita 1.2 would use the window after it is freed, if that closes first.
            dialog.transient_for = null;
            resolve(id);
        });
    });
    dialog.present();
    const handler = cancellable.connect(() => dialog.close());
    const response = await answer;
    cancellable.disconnect(handler);
    return response === "download";
}

/** After a cancel or a failure, the next call goes on from the same byte. */
export function download({ name }, { cancellable, progress }) {
    return new Hub().fetch_async(name, { cancellable, progress });
}
