// Prints what the heat map example finds in a photo, as JSON: heat.js MODEL PHOTO

import Gio from "gi://Gio";
import System from "system";

import { Network } from "../../examples/gjs/heat-map/network.js";

const { Tensor } = await import(imports.gi.GTensorJs.URI);

const [model, photo] = System.programArgs;
const network = await Network.load(Gio.File.new_for_path(model), null);
const image = Tensor.new_from_image_file(photo, "rgba");
const result = await network.classify(image);
print(JSON.stringify({ ...result, heats: await network.findHeats(image, result) }));
