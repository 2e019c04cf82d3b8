// Prints the GJS example's logits: gjs -m logits.js WEIGHTS INPUT

import GTensor from "gi://GTensor?version=1.0";
import System from "system";

import { ResNet } from "../../examples/gjs/resnet.js";

const [weights, input] = System.programArgs;
const images = GTensor.Archive.new_from_file(input).get_tensor("images");
print(new ResNet(weights).run(images).to_doubles().join("\n"));
