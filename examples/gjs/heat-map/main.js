// Shows a photo's likeliest classes, and where the network saw each: gjs -m main.js MODEL [PHOTO]

import Adw from "gi://Adw?version=1";
import Gio from "gi://Gio";
import GLib from "gi://GLib";
import System from "system";

import { Window } from "./window.js";

const [modelPath, ...photos] = System.programArgs;
if (modelPath === undefined || photos.length > 1) {
    printerr("Usage: main.js MODEL [PHOTO]");
    System.exit(2);
}

GLib.set_application_name("Heat Map");
const application = new Adw.Application({
    application_id: "org.example.HeatMap",
    flags: Gio.ApplicationFlags.HANDLES_OPEN | Gio.ApplicationFlags.NON_UNIQUE,
});

function present(photo) {
    const window = new Window(application, Gio.File.new_for_commandline_arg(modelPath));
    window.present();
    if (photo) window.open(photo);
}

application.connect("startup", () => {
    application.set_accels_for_action("win.open", ["<Control>o"]);
    application.set_accels_for_action("window.close", ["<Control>w", "<Control>q"]);
});
application.connect("activate", () => present(null));
application.connect("open", (_application, [photo]) => present(photo));
System.exit(application.run([System.programInvocationName, ...photos]));
