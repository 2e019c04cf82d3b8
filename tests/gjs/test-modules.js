import GLib from "gi://GLib";
import GObject from "gi://GObject";
import System from "system";

import { assertEqual, assertFails, assertThrows, runTests } from "./harness.js";

imports.searchPath.push(imports.gi.GTensorJs.PATH);
const G = imports.GTensorJs;
const { Apply, Linear, Module, Optimizer, Sequential, TensorError, tensor, tidy } = G;

const Residual = GObject.registerClass(
    class Residual extends Linear {
        constructor() {
            super();
            this.setup(1, 1);
            this.set_parameter("weight", [[2.5]]);
            this.set_parameter("bias", [0.5]);
        }

        vfunc_forward(x) {
            return super.vfunc_forward(x).add(x);
        }
    },
);

const Custom = GObject.registerClass(
    class Custom extends Module {
        constructor(body) {
            super();
            this.body = body;
        }

        vfunc_forward(x) {
            return this.body(x);
        }
    },
);

const Masked = GObject.registerClass(
    class Masked extends Module {
        vfunc_forward_many([x, mask]) {
            return [x.masked_fill(mask, 0).add(1), mask];
        }
    },
);

/** GJS takes a turn of the main loop to let go of a wrapper that has properties. */
async function collect() {
    for (let i = 0; i < 4; i++) {
        System.gc();
        await new Promise((resolve) => GLib.idle_add(GLib.PRIORITY_LOW, resolve));
    }
}

await runTests({
    async "a child that refers to its parent is collected"() {
        await collect();
        const before = G.get_used_memory();
        (() => {
            const layers = [Linear.new(99, 99), Linear.new(99, 99), Linear.new(99, 99)];
            const [parent, chain] = [new Custom(null), Sequential.new([layers[0]])];
            chain.append(layers[1]);
            parent.set_child("chain", chain);
            parent.set_child({ name: "last", child: layers[2] });
            for (const layer of layers) layer.hook = parent.forward.bind(parent);
        })();
        await collect();
        assertEqual(G.get_used_memory(), before);
    },

    async "children last while only C holds their parent"() {
        const make = () => Sequential.new([Sequential.new([new Custom((x) => x.mul(2))])]);
        const holder = G.IValue.new_foreign(make());
        await collect();
        assertEqual(holder.get_foreign().forward([1.5]), [3]);
    },

    "a chain hands on several tensors"() {
        const blocks = Sequential.new([new Masked(), new Masked()]);
        tidy(() => {
            const [x, mask] = blocks.forward_many([tensor([-3.5, 2]), tensor([false, true])]);
            assertEqual(x.to_array(), [-1.5, 1]);
            assertFails(
                () => Linear.new(2, 2).forward_many([x, mask]),
                TensorError.ARGUMENT,
                "not 2",
            );
        });
    },

    "a subclass runs in a chain"() {
        const network = Sequential.new([new Residual(), Apply.new("leaky_relu", [0.5])]);
        assertEqual(network.forward(tensor([[1], [-1]], { dtype: "float32" })).to_array(), [
            [4],
            [-1.5],
        ]);
        assertEqual(Object.keys(network.named_parameters()), ["0.weight", "0.bias"]);
        assertEqual(network.eval().get_child("1").get_training(), false);
    },

    "defaults, and arguments by name"() {
        const conv = G.Conv.new(1, 2, [3, 3], { padding: 1, bias: false });
        const network = Sequential.new([conv, G.BatchNorm.new(2), G.Dropout.new()]);
        assertEqual(network.forward(G.Tensor.ones([1, 1, 4, 4])).shape, [1, 2, 4, 4]);
        assertEqual(conv.get_parameter_names(), ["weight"]);
        assertEqual(Optimizer.new_adamw(network).get_learning_rate(), 0.001);
    },

    "training inside tidy() keeps the parameters and frees the rest"() {
        const network = tidy(() => new Residual());
        const optimizer = Optimizer.new_sgd(network, 0.1, { momentum: 0.5 });
        const step = () => {
            optimizer.zero_grad();
            network
                .forward([[-0.5], [1.5]])
                .mse_loss([[0], [4]])
                .backward();
            optimizer.step();
            return network.named_parameters().weight.item();
        };
        let weight;
        for (let i = 0; i < 100; i++) weight = tidy(step);
        assertEqual(weight.toFixed(3), "1.000");
        assertEqual(network.get_parameter("bias").item().toFixed(3), "1.000");
    },

    "the mode is a property"() {
        const network = Sequential.new([Sequential.new([new Residual()])]);
        const bound = new Module({ training: false });
        const modes = [];
        bound.connect("notify::training", () => modes.push(bound.training));
        network
            .get_child("0.0")
            .bind_property("training", bound, "training", GObject.BindingFlags.SYNC_CREATE);
        network.eval().eval();
        network.training = true;
        assertEqual(modes, [true, false, true]);
    },

    "a subclass keeps its own property of that name"() {
        const flags = GObject.ParamFlags.READWRITE;
        const Own = GObject.registerClass(
            { Properties: { training: GObject.ParamSpec.string("training", "", "", flags, "") } },
            class Own extends Module {},
        );
        const module = new Own({ training: "data" }).eval();
        assertEqual([module.training, module.get_training()], ["data", false]);
    },

    "the learning rate is a property"() {
        const optimizer = Optimizer.new_sgd(new Residual(), 0.5);
        const archive = G.Archive.new();
        const rates = [];
        optimizer.save_state(archive);
        optimizer.connect("notify::learning-rate", () => rates.push(optimizer.learning_rate));
        optimizer.learning_rate = 2;
        optimizer.set_learning_rate(2);
        optimizer.load_state(archive);
        assertEqual(rates, [2, 0.5]);
    },

    "mistakes are errors"() {
        const run = (body) => Sequential.new([new Custom(body)]).forward([1.5]);
        const fail = () => {
            throw new RangeError("out of ideas");
        };
        assertThrows(() => run(fail), RangeError, "out of ideas");
        assertFails(() => run((x) => x.reshape([2])), TensorError.SHAPE, "reshape");
        assertFails(() => run(() => null), TensorError.STATE, "without giving an error");
        assertFails(() => new Linear().forward([1.5]), TensorError.STATE, "not set up");
        assertThrows(() => Sequential.new([null]), Error, "null");
    },
});
