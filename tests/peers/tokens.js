// Prints the example tokenizer's ids and passages for a JSON list of texts:
// gjs -m tokens.js VOCABULARY TEXTS

import Gio from "gi://Gio";
import System from "system";

import { passagesOf, readText } from "../../examples/gjs/text-files.js";
import { WordPiece } from "../../examples/gjs/wordpiece.js";

const [vocabulary, texts] = await Promise.all(
    System.programArgs.map((path) => readText(Gio.File.new_for_path(path))),
);
const tokenizer = new WordPiece(vocabulary);
const describe = (text) => ({
    ids: tokenizer.frame(tokenizer.encode(text)),
    passages: [...passagesOf(text, tokenizer)],
});
print(JSON.stringify(JSON.parse(texts).map(describe)));
