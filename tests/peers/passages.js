// Prints the passages into which the search example cuts a text, as JSON: passages.js MODEL TEXT

import System from "system";

import { passagesOf } from "../../examples/gjs/text-files.js";

const { Tokenizer } = await import(imports.gi.GTensorJs.URI);

const [model, text] = System.programArgs;
print(JSON.stringify([...passagesOf(text, Tokenizer.new_from_file(model))]));
