// The tokenizer of BERT's uncased models.

const MAX_WORD_LENGTH = 100;

// BERT counts all of ASCII's symbols as punctuation, and takes each CJK ideograph as a word.
const PUNCTUATION = "\\p{P}$+<=>^`|~";
const IDEOGRAPHS = [
    "\\u3400-\\u4dbf\\u4e00-\\u9fff\\uf900-\\ufaff",
    "\\u{20000}-\\u{2a6df}\\u{2a700}-\\u{2ceaf}\\u{2f800}-\\u{2fa1f}",
].join("");
const SINGLE = PUNCTUATION + IDEOGRAPHS;
// Other control characters are dropped, so they do not part words.
const SPACE = "\\t\\n\\r\\p{Z}";
const WORD = new RegExp(`[${SINGLE}]|[^${SINGLE}${SPACE}]+`, "gu");
const DROPPED = /[\p{Cc}\p{Cf}\p{Co}\p{Mn}\ufffd]/gu;

/** BERT lowers letter by letter, so it has no final sigma for a capital. */
const normalize = (word) =>
    word.normalize("NFD").replace(DROPPED, "").replaceAll("Σ", "σ").toLowerCase();

export class WordPiece {
    #ids;

    /** Takes the text of a vocab.txt, which has a piece on each line. */
    constructor(vocabulary) {
        this.#ids = new Map(vocabulary.split(/\r?\n/).map((piece, id) => [piece, id]));
        for (const name of ["[CLS]", "[SEP]", "[UNK]"])
            if (!this.#ids.has(name)) throw new Error(`The vocabulary has no ${name}.`);
    }

    /** Gives each word of a text as its ids, and where it starts and ends. */
    *words(text) {
        for (const { 0: word, index: start } of text.matchAll(WORD)) {
            // Losing an accent can leave punctuation: ≠ becomes =.
            const ids = (normalize(word).match(WORD) ?? []).flatMap((part) => this.#pieces(part));
            if (ids.length > 0) yield { ids, start, end: start + word.length };
        }
    }

    /** The ids of a whole text. One that spells out a mark such as [SEP] does not get it. */
    encode(text) {
        return [...this.words(text)].flatMap((word) => word.ids);
    }

    /** Adds the marks that a model expects at both ends. */
    frame(ids) {
        return [this.#ids.get("[CLS]"), ...ids, this.#ids.get("[SEP]")];
    }

    /** Takes the longest known piece, again and again. If none fits, the whole word is unknown. */
    #pieces(word) {
        const letters = [...word];
        const unknown = [this.#ids.get("[UNK]")];
        if (letters.length > MAX_WORD_LENGTH) return unknown;

        const ids = [];
        for (let start = 0, end; start < letters.length; start = end) {
            const piece = () => (start > 0 ? "##" : "") + letters.slice(start, end).join("");
            for (end = letters.length; !this.#ids.has(piece()); end--)
                if (end === start + 1) return unknown;
            ids.push(this.#ids.get(piece()));
        }
        return ids;
    }
}
