"""Runs the benchmarks. Started by `cargo xtask bench [NAME…]`."""

import sys
from pathlib import Path

import relay
import sandbox
from harness import scratch_machine

BENCHMARKS = {"relay": relay.measure, "sandbox": sandbox.measure}

for name in sys.argv[2:] or BENCHMARKS:
    print(f"\n## {name}\n")
    with scratch_machine(Path(sys.argv[1])) as machine:
        BENCHMARKS[name](machine)
