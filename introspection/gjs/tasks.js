// Lets an image or a sound be a path or a file, checks the options of tasks, and prints their results.

import Gio from "gi://Gio";
import GLib from "gi://GLib";
import GObject from "gi://GObject";
import GTensor from "gi://GTensor?version=1.0";

import { makeBinder } from "./arguments.js";
import { extend } from "./calls.js";
import { OPTIONS } from "./signatures.js";
import { isPlainObject } from "./values.js";

const { Chat, Detection, Message, Prediction, Segment, Transcript } = GTensor;
// These hold JSON as text, and take an object too.
const JSON_OPTIONS = ["json_schema", "template_variables"];
const FILE_VERBS = {
    ImageClassifier: "classify",
    ObjectDetector: "detect",
    ImageFilter: "apply",
    Transcriber: "transcribe",
};

for (const [name, verb] of Object.entries(FILE_VERBS))
    for (const ending of ["", "_async"]) {
        const { prototype } = GTensor[name];
        const ofTensor = prototype[`${verb}${ending}`];
        const ofFile = prototype[`${verb}_gfile${ending}`];
        prototype[`${verb}${ending}`] = function (input, ...rest) {
            const isFile = typeof input === "string" || input instanceof Gio.File;
            return (isFile ? ofFile : ofTensor).call(this, input, ...rest);
        };
    }

/** GObject would only log a number that is out of range, and keep the old one. */
function checkRange({ owner, name }, number) {
    const spec = GObject.Object.find_property.call(GTensor[owner], name);
    const value = new GObject.Value();
    value.init(spec.value_type);
    value[spec.value_type === GObject.TYPE_INT ? "set_int" : "set_double"](number);
    if (Number.isNaN(number) || GObject.param_value_validate(spec, value))
        throw new RangeError(`${owner}: ${name} cannot be ${number}`);
}

function toOption(name, isColors, given) {
    if (JSON_OPTIONS.includes(name) && isPlainObject(given)) return JSON.stringify(given);
    return isColors && typeof given === "number" ? [given] : given;
}

/** A variant holds a number for each colour. */
function wrapOption({ get, set }, { owner, name, type }) {
    const isColors = type === "GLib.Variant";
    const param = isColors ? { name, type: "float[]" } : { name, type };
    const bind = makeBinder(owner, [type === "string" ? { ...param, fallback: null } : param]);
    return {
        get() {
            return isColors ? get.call(this).deepUnpack() : get.call(this);
        },
        set(given) {
            const [value] = bind([toOption(name, isColors, given)]);
            if (type === "int32" || type === "float") checkRange({ owner, name }, value);
            set.call(this, isColors ? new GLib.Variant("ad", value) : value);
        },
    };
}

for (const option of OPTIONS) {
    const { prototype } = GTensor[option.owner];
    const wrapped = wrapOption(Object.getOwnPropertyDescriptor(prototype, option.name), option);
    const camelCase = option.name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
    for (const name of [option.name, camelCase]) Object.defineProperty(prototype, name, wrapped);
}

extend(Prediction.prototype, {
    toJSON() {
        return { label: this.label, score: this.score, index: this.index };
    },

    toString() {
        return `${this.label}: ${this.score.toPrecision(4)}`;
    },
});

extend(Detection.prototype, {
    toJSON() {
        const { x, y, width, height } = this;
        return { ...Prediction.prototype.toJSON.call(this), x, y, width, height };
    },

    toString() {
        const [x, y, width, height] = [this.x, this.y, this.width, this.height].map(Math.round);
        return `${Prediction.prototype.toString.call(this)}, ${width}x${height} at (${x}, ${y})`;
    },
});

extend(Message.prototype, {
    toJSON() {
        return { role: this.role, text: this.text };
    },

    toString() {
        return `${this.role}: ${this.text}`;
    },
});

for (const { prototype } of [Chat, Transcript])
    extend(prototype, {
        *[Symbol.iterator]() {
            for (let i = 0; i < this.get_n_items(); i++) yield this.get_item(i);
        },
    });

extend(Chat.prototype, {
    toJSON() {
        return [...this];
    },
});

extend(Segment.prototype, {
    toJSON() {
        return { start: this.start, end: this.end, text: this.text };
    },

    toString() {
        return this.text;
    },
});

extend(Transcript.prototype, {
    toJSON() {
        const { text, language, duration } = this;
        return { text, language, duration, segments: [...this] };
    },

    toString() {
        return this.text;
    },
});
