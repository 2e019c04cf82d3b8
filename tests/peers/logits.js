// Prints the GJS example's logits: gjs -m logits.js WEIGHTS INPUT

import System from "system";

import { ResNet } from "../../examples/gjs/resnet.js";

const { load } = await import(imports.gi.GTensorJs.URI);

const [weights, input] = System.programArgs;
print(new ResNet(weights).run(load(input).images).to_typed_array().join("\n"));
