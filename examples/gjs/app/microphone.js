// Live captions, from GStreamer's element gtensorcaptions. Nothing here knows of GTK.

import GLib from "gi://GLib";
import Gst from "gi://Gst?version=1.0";

// Before the window shows, since GStreamer may have to list its plugins anew.
Gst.init(null);

const PIPELINE = `autoaudiosrc name=source ! audioconvert ! audioresample
    ! gtensorcaptions name=captions ! fakesink sync=false async=false`;

function readCaption(fields) {
    return {
        start: fields.get_clock_time("timestamp")[1] / Gst.SECOND,
        text: fields.get_string("text"),
        isFinal: fields.get_boolean("final")[1],
    };
}

/** Gives `show` each { start, text, isFinal } until a cancel. The model runs on its own thread. */
export async function listen(model, cancellable, show) {
    const pipeline = Gst.parse_launch_full(PIPELINE, null, Gst.ParseFlags.FATAL_ERRORS);
    // Set apart, since the pipeline's text would read a path's quotes and spaces as syntax.
    pipeline.get_by_name("captions").model = model;

    let handler;
    const ended = new Promise((resolve, reject) => {
        handler = cancellable.connect(() => resolve());
        pipeline.get_bus().add_watch(GLib.PRIORITY_DEFAULT_IDLE, (_bus, message) => {
            const { type, src } = message;
            if (message.has_name("gtensor-caption")) show(readCaption(message.get_structure()));
            else if (type === Gst.MessageType.EOS) resolve();
            else if (type === Gst.MessageType.ERROR) reject(message.parse_error()[0]);
            // With no device, the source only warns, and gives silence.
            else if (type === Gst.MessageType.WARNING && src === pipeline.get_by_name("source"))
                reject(new Error("No microphone was found"));
            return GLib.SOURCE_CONTINUE;
        });
    });
    pipeline.set_state(Gst.State.PLAYING);
    try {
        await ended;
    } finally {
        cancellable.disconnect(handler);
        pipeline.set_state(Gst.State.NULL);
        pipeline.get_bus().remove_watch();
    }
}
