// Runs tests and reports them in TAP.

import GLib from "gi://GLib";
import GTensor from "gi://GTensor?version=1.0";
import System from "system";

export function assertEqual(actual, expected) {
    const showBigInt = (_key, value) => (typeof value === "bigint" ? `${value}n` : value);
    const [a, b] = [actual, expected].map((value) => JSON.stringify(value, showBigInt));
    if (a !== b) throw new Error(`got ${a}, expected ${b}`);
}

/** Asserts that a call throws an error of some class, whose message has some text. Returns it. */
export function assertThrows(call, kind, text) {
    try {
        call();
    } catch (error) {
        if (error instanceof kind && error.message.includes(text)) return error;
        throw error;
    }
    throw new Error(`no error, expected "${text}"`);
}

/** The same for a GTensor.TensorError of some code. */
export function assertFails(call, code, text) {
    assertEqual(assertThrows(call, GTensor.TensorError, text).code, code);
}

/** The same for a promise. */
export async function assertRejects(promise, kind, text) {
    const [{ reason }] = await Promise.allSettled([promise]);
    const rethrow = () => {
        if (reason !== undefined) throw reason;
    };
    return assertThrows(rethrow, kind, text);
}

/** Makes a test of a function that takes an empty folder. */
export function inFolder(test) {
    return async () => {
        const folder = GLib.dir_make_tmp(null);
        try {
            await test(folder);
        } finally {
            GLib.spawn_sync(null, ["rm", "-r", folder], null, GLib.SpawnFlags.SEARCH_PATH, null);
        }
    };
}

/** Takes functions by name. They may be async, or be `{ skip: reason }` instead. */
export async function runTests(tests) {
    let failures = 0;
    print(`1..${Object.keys(tests).length}`);
    for (const [name, test] of Object.entries(tests)) {
        if (test.skip) {
            print(`ok - ${name} # SKIP ${test.skip}`);
            continue;
        }
        try {
            await test();
            print(`ok - ${name}`);
        } catch (error) {
            failures++;
            print(`not ok - ${name}`);
            printerr(`${error}\n${error.stack}`);
        }
    }
    if (failures > 0) System.exit(1);
}
