// Prints what the example app finds in a photo, as JSON: heat.js MODEL PHOTO

import System from "system";

import { HeatMapper } from "../../examples/gjs/app/heat-map.js";

const { ImageClassifier, Tensor } = await import(imports.gi.GTensorJs.URI);

const [model, photo] = System.programArgs;
const mapper = new HeatMapper(ImageClassifier.new_from_file(model));
const image = Tensor.new_from_image_file(photo, "rgba");
const result = await mapper.classify(image);
print(JSON.stringify({ ...result, heats: await mapper.findHeats(image, result) }));
