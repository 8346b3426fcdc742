"""Sends seeded random input to the whole window: python -m tests.fuzz [--seed N] [--actions N] [PRESET...]

The fuzzer visits one preset after another, and discovers the controls of each at run time. A visit's random
choices depend only on the seed and the visit's index, so `--first-visit N` reproduces one, up to thread timing.
"""

import argparse
import time

from tests.fuzz.runner import exit_with_fault_summary, run_fuzzer


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="PRESET", help="a preset or a scene kind (default: all)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--actions", type=int, default=2000, help="the minimum total number of actions")
    parser.add_argument("--actions-per-visit", type=int, default=200)
    parser.add_argument("--first-visit", type=int, default=0, help="the index of the first visit")
    return parser.parse_args()


def print_progress(fuzzer):
    cpu_seconds = time.process_time()
    print(
        f"{fuzzer.faults.location}: {fuzzer.action_count} actions in {cpu_seconds:.0f} s of CPU", flush=True
    )


def main():
    arguments = parse_arguments()
    fuzzer = run_fuzzer(
        arguments.seed,
        should_stop=lambda fuzzer: fuzzer.action_count >= arguments.actions,
        on_visit_finished=print_progress,
        actions_per_visit=arguments.actions_per_visit,
        names=arguments.names,
        first_visit_index=arguments.first_visit,
    )
    print(f"{fuzzer.action_count} actions: {dict(fuzzer.action_counts)}")
    print(dict(fuzzer.check_counts))
    exit_with_fault_summary(fuzzer)


if __name__ == "__main__":
    main()
