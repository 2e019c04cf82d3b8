// Prints what the heat map example finds in a photo, as JSON: heat.js MODEL PHOTO

import Gio from "gi://Gio";
import System from "system";

import { Network } from "../../examples/gjs/heat-map/network.js";

const { Tensor } = await import(imports.gi.GTensorJs.URI);

const [model, photo] = System.programArgs;
const network = await Network.load(Gio.File.new_for_path(model), null);
print(JSON.stringify(await network.classify(Tensor.new_from_image_file(photo, "rgba"), null)));
