// A libadwaita app with a page each for photos, searching a folder, chat and captions:
//
//     gjs -m main.js [--photos=MODEL] [--search=MODEL] [--chat=MODEL] [--captions=MODEL] [PHOTO]
//
// A MODEL is a folder or a file. Without one, a page asks before it downloads the model below.

import Adw from "gi://Adw?version=1";
import Gio from "gi://Gio";
import GLib from "gi://GLib";
import System from "system";

import { CaptionsPage } from "./pages/captions.js";
import { ChatPage } from "./pages/chat.js";
import { PhotosPage } from "./pages/photos.js";
import { SearchPage } from "./pages/search.js";
import { Window } from "./window.js";

const models = {
    photos: { name: "microsoft/resnet-18", size: 47e6 },
    search: { name: "sentence-transformers/all-MiniLM-L6-v2", size: 92e6 },
    chat: { name: "HuggingFaceTB/SmolLM2-135M-Instruct", size: 271e6 },
    captions: { name: "openai/whisper-base", size: 293e6 },
};

GLib.set_application_name("GTensor Demo");
const application = new Adw.Application({
    application_id: "org.example.GTensorDemo",
    flags: Gio.ApplicationFlags.HANDLES_OPEN | Gio.ApplicationFlags.NON_UNIQUE,
});

for (const page of Object.keys(models))
    application.add_main_option(
        page,
        0,
        GLib.OptionFlags.NONE,
        GLib.OptionArg.STRING,
        `The model for ${page}`,
        "MODEL",
    );

application.connect("handle-local-options", (_application, options) => {
    for (const [page, model] of Object.entries(models))
        model.path = options.lookup_value(page, null)?.unpack();
    return -1;
});

function present(photo) {
    const photos = new PhotosPage(models.photos);
    new Window(application, [
        photos,
        new SearchPage(models.search),
        new ChatPage(models.chat),
        new CaptionsPage(models.captions),
    ]).present();
    if (photo) photos.open(photo);
}

application.connect("startup", () => {
    application.set_accels_for_action("win.open", ["<Control>o"]);
    application.set_accels_for_action("window.close", ["<Control>w", "<Control>q"]);
});
application.connect("activate", () => present(null));
application.connect("open", (_application, [photo]) => present(photo));
System.exit(application.run([System.programInvocationName, ...System.programArgs]));
