"""One training step from Python: forward, cross-entropy, backward and AdamW, on 64 samples.

The networks are the bundled ResNet on 56×56 images, and an MLP of sizes 784, 256, 128 and 10.
Memory is the growth of the process's peak over the first steps, and then the whole peak.
"""

import re
import sys
from pathlib import Path

import numpy as np
from harness import OURS, compare, print_header, print_row, selected, start_workers

BATCH = 64
SECONDS = 1.0
WORKLOADS = {"ResNet": (1, 56, 56), "MLP": (784,)}
# The long run takes a smaller batch.
LONG_BATCH, LONG_STEPS, WARM_STEPS = 4, 10_000, 100
# So small that thousands of steps on one batch leave the gradients as they were.
LEARNING_RATE = 1e-6


def read_status(key):
    return int(re.search(rf"{key}:\s*(\d+) kB", Path("/proc/self/status").read_text())[1]) * 1024


def make_data(workload, parameters):
    """The same batch and starting weights for every library."""
    random = np.random.default_rng(0)
    images = random.standard_normal((BATCH, *WORKLOADS[workload]), np.float32)
    classes = random.integers(0, 10, BATCH)
    for parameter in parameters:
        scale = np.prod(parameter.shape[1:]) ** -0.5
        parameter[...] = random.uniform(-scale, scale, parameter.shape)
    return images, classes


def make_step(network, optimizer, loss_of, images, classes):
    def step(size=None):
        x, y = (images, classes) if size is None else (images[:size], classes[:size])
        optimizer.zero_grad()
        loss = loss_of(network(x), y)
        loss.backward()
        optimizer.step()
        return [loss.item()]

    step.bytes_before = read_status("VmRSS")
    return step


def gtensor(workload, threads):
    from bridge import GTensor, Tensor, from_numpy
    from fashion_network import make_network

    GTensor.set_num_threads(threads)
    linear, relu = GTensor.Linear, GTensor.Apply("relu")
    network = (
        GTensor.Sequential(linear(784, 256), relu, linear(256, 128), relu, linear(128, 10))
        if workload == "MLP"
        else make_network()
    )
    start = {
        name: np.empty(each.shape, np.float32) for name, each in network.named_parameters().items()
    }
    batch = make_data(workload, start.values())
    network.load_state_dict(network.state_dict() | start)
    optimizer = GTensor.Optimizer.new_adamw(network, LEARNING_RATE)
    return make_step(network, optimizer, Tensor.cross_entropy, *map(from_numpy, batch))


def pytorch(workload, threads, is_tuned=False):
    import torch
    from reference_training import make_fashion_network, make_mlp

    torch.set_num_threads(threads)
    network = make_mlp() if workload == "MLP" else make_fashion_network()
    batch = make_data(workload, [each.detach().numpy() for each in network.parameters()])
    if is_tuned:
        network.to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(network.parameters(), LEARNING_RATE, fused=is_tuned or None)
    loss_of = torch.nn.functional.cross_entropy
    return make_step(network, optimizer, loss_of, *map(torch.from_numpy, batch))


LIBRARIES = {
    OURS: gtensor,
    "PyTorch eager": pytorch,
    "PyTorch, channels last and fused AdamW": lambda *args: pytorch(*args, is_tuned=True),
}


def peak_memory(step):
    for _ in range(10):
        step()
    return read_status("VmHWM") - step.bytes_before, read_status("VmHWM")


def long_run(step):
    """The resident bytes after the first steps, and after all."""
    sizes = []
    for count in (WARM_STEPS, LONG_STEPS - WARM_STEPS):
        for _ in range(count):
            step(LONG_BATCH)
        sizes.append(read_status("VmRSS"))
    return sizes


def megabytes(sizes):
    return [f"{size / 1e6:.1f} MB" for size in sizes]


def probe_afresh(suite, workload, name, options, libraries=None):
    """In new processes, since a peak never falls."""
    with start_workers(suite, max(options.threads), options, libraries) as workers:
        for worker in workers:
            worker.ask("load", workload)
        return [megabytes(worker.probe(name)) for worker in workers]


def tabulate(options):
    suite, workloads = sys.modules[__name__], selected(WORKLOADS, options)
    ratios = compare(suite, options)
    if options.write:
        return ratios
    print_header("Memory", *LIBRARIES)
    for workload in workloads:
        print_row(workload, *map(", ".join, probe_afresh(suite, workload, "peak_memory", options)))

    print()
    print_header(
        f"{OURS} resident, batch {LONG_BATCH}", f"After {WARM_STEPS} steps", f"After {LONG_STEPS:,}"
    )
    for workload in workloads:
        print_row(workload, *probe_afresh(suite, workload, "long_run", options, [OURS])[0])
    return ratios
