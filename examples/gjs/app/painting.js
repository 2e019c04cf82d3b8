// Turns tensors into what GTK draws.

import Gdk from "gi://Gdk?version=4.0";
import Graphene from "gi://Graphene";
import Gtk from "gi://Gtk?version=4.0";

imports.searchPath.push(imports.gi.GTensorJs.PATH);
const { tensor, tidy } = imports.GTensorJs;

/** RGBA from cold to hot. It grows lighter all the way, so it also reads without colour vision. */
const STOPS = [
    [40, 20, 140, 0],
    [100, 30, 190, 90],
    [225, 40, 130, 150],
    [255, 130, 20, 160],
    [255, 240, 90, 170],
];
const PALETTE = tensor(STOPS)
    .interpolate([256, 4], "linear", { align_corners: true })
    .cast("uint8");
const UNSEEN = new Gdk.RGBA({ red: 0, green: 0, blue: 0, alpha: 0.45 });

const rectangle = (x, y, width, height) => new Graphene.Rect().init(x, y, width, height);

/** Copies an RGBA image. */
export function toTexture(image) {
    const [height, width] = image.shape;
    return Gdk.MemoryTexture.new(
        width,
        height,
        Gdk.MemoryFormat.R8G8B8A8,
        image.to_bytes(),
        width * 4,
    );
}

/** The photo with the heat over its crop, and dimmed around that. */
export function paintHeat(photo, { x, y, width, height }, heat) {
    const whole = rectangle(0, 0, photo.width, photo.height);
    const crop = rectangle(x, y, width, height);
    const snapshot = new Gtk.Snapshot();
    snapshot.append_texture(photo, whole);
    snapshot.append_color(UNSEEN, whole);
    snapshot.push_clip(crop);
    snapshot.append_texture(photo, whole);
    snapshot.pop();
    snapshot.append_texture(
        tidy(() => toTexture(PALETTE.at(heat.mul(255).cast("int64")))),
        crop,
    );
    return snapshot.to_paintable(whole.size);
}
