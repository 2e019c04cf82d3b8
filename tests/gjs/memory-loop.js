// Makes tensors of 4 MB, and prints the peak resident megabytes and the seconds taken.
// gjs -m memory-loop.js careless|arrays|tidy ITERATIONS

import GLib from "gi://GLib";
import System from "system";

imports.searchPath.push(imports.gi.GTensorJs.PATH);
const { Tensor, tensor, tidy } = imports.GTensorJs;

const SIZES = [1024, 1024];
const source = new Float32Array(SIZES[0] * SIZES[1]).fill(1);
const WORKLOADS = {
    careless: () => Tensor.ones(SIZES),
    arrays: () => tensor(source, { read_only: true }).to_typed_array(),
    tidy: () => tidy(() => void Tensor.ones(SIZES)),
};

const [workload, iterations] = System.programArgs;
const start = GLib.get_monotonic_time();
for (let i = 0; i < Number(iterations); i++) WORKLOADS[workload]();
const seconds = (GLib.get_monotonic_time() - start) / 1e6;

const status = new TextDecoder().decode(GLib.file_get_contents("/proc/self/status")[1]);
print((status.match(/VmHWM:\s*(\d+) kB/)[1] * 1024) / 1e6, seconds);
