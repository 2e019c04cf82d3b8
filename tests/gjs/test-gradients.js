import GObject from "gi://GObject";

import { assertEqual, assertFails, assertThrows, runTests } from "./harness.js";

imports.searchPath.push(imports.gi.GTensorJs.PATH);
const { CustomFunction, TensorError, no_grad, tensor, tidy } = imports.GTensorJs;

function leaf(...values) {
    const result = tensor(values);
    result.requires_grad = true;
    return result;
}

const Cube = GObject.registerClass(
    class Cube extends CustomFunction {
        vfunc_forward([x]) {
            return x.mul(x).mul(x);
        }

        vfunc_backward(grad, _position, [x], output) {
            return grad.mul(output).div(x).mul(3);
        }
    },
);

await runTests({
    "tidy() spares graphs and gradients"() {
        const x = leaf(1, 2);
        for (let i = 0; i < 2; i++) {
            const total = tidy(() => x.mul(x).mul(x).sum());
            tidy(() => {
                total.backward();
                x.grad.to_array();
            });
        }
        assertEqual(x.grad.to_array(), [6, 24]);
        x.grad = null;
        assertEqual(x.grad, null);
    },

    "retain_graph and chosen inputs"() {
        const x = leaf(3);
        const square = x.mul(x);
        assertEqual(square.compute_gradients([x], { retain_graph: true })[0].item(), 6);
        square.backward([2]);
        assertEqual(x.grad.item(), 12);
        assertFails(() => square.backward(), TensorError.STATE, "retain_graph");
    },

    "create_graph gives second derivatives"() {
        const x = leaf(1, 2);
        const total = new Cube({ records_backward: true }).apply([x]).sum();
        const [slopes] = total.compute_gradients([x], { create_graph: true });
        slopes.sum().backward();
        assertEqual(x.grad.to_array(), [6, 12]);
    },

    "no_grad() ends with its function"() {
        const x = leaf(1);
        assertEqual(no_grad(() => x.mul(x)).requires_grad, false);
        assertFails(() => no_grad(() => x.reshape([5])), TensorError.SHAPE, "[5]");
        assertThrows(() => no_grad(async () => x), TypeError, "async");
        assertEqual(x.mul(x).requires_grad, true);
    },

    "a custom function"() {
        const x = leaf(1, 2);
        tidy(() => new Cube().apply([x]).sum().backward());
        assertEqual(x.grad.to_array(), [3, 12]);
    },
});
