"""Hopfield capacity, annealing of the Necker cube, and Boltzmann machine learning."""

import time

import numpy as np

from engine.core.tasks import run_to_completion
from engine.models.boltzmann.config import BoltzmannConfig
from engine.models.boltzmann.exact import compute_cosine_similarity
from engine.models.boltzmann.mixing import ANNEALING_SWEEP_COUNTS, INITIAL_TEMPERATURES, MixingExperiment
from engine.models.boltzmann.rbm_baseline import RBMBaseline
from engine.models.boltzmann.trainer import BoltzmannTrainer
from engine.models.hopfield.capacity import (
    CapacityConfig,
    compute_theoretical_capacity,
    estimate_capacity,
    measure_recall_rates,
)
from engine.models.hopfield.memories import LearningRule
from engine.models.necker.model import QUENCH_SCHEDULE, SLOW_COOLING_SCHEDULE, Percept
from engine.scenes.files import build_scene
from tests.benchmarks.common import REPOSITORY_ROOT, print_result
from tests.support.reference_models import load_preset

HOPFIELD_UNIT_COUNT = 1000
# The load, in memories per unit, at which each rule's recall rate is reported.
REFERENCE_LOADS = {LearningRule.HEBB: 0.138, LearningRule.STORKEY: 0.269, LearningRule.PSEUDO_INVERSE: 0.99}
NECKER_SEED_COUNT = 200
ENCODER_RUNS = (("encoder-4-2-4", 50), ("encoder-4-2-4", 250), ("encoder-8-3-8", 20))  # (preset, seed count)
MAX_ENCODER_UPDATES = 20_000
LARGE_ENCODER_UPDATE_COUNT = 1200
BASELINE_SEED_COUNT = 10
TARGET_DIVERGENCE = 0.5  # in nats


def report_capacity(rule, loads, noise, trial_count, requires_exact_recall=False):
    config = CapacityConfig(HOPFIELD_UNIT_COUNT, noise, trial_count)
    recall_rates = []
    for load in loads:
        approximate_rate, exact_rate = run_to_completion(measure_recall_rates(rule, config, load, 0))
        recall_rates.append(exact_rate if requires_exact_recall else approximate_rate)
    capacity = estimate_capacity(loads, np.array(recall_rates))
    print_result(
        f"Capacity of {rule}, N = {HOPFIELD_UNIT_COUNT:,}",
        f"{capacity:.3f} (theory {compute_theoretical_capacity(rule, config):.3f})",
    )


def benchmark_capacity():
    report_capacity(LearningRule.HEBB, np.arange(12, 20) / 100, noise=0, trial_count=200)
    report_capacity(
        LearningRule.STORKEY, np.arange(24, 52, 4) / 100, noise=0, trial_count=60, requires_exact_recall=True
    )
    report_capacity(LearningRule.PSEUDO_INVERSE, np.arange(55, 80, 5) / 100, noise=0.05, trial_count=60)

    noiseless_config = CapacityConfig(HOPFIELD_UNIT_COUNT, 0, 200)
    for rule, load in REFERENCE_LOADS.items():
        approximate_rate, exact_rate = run_to_completion(
            measure_recall_rates(rule, noiseless_config, load, 0)
        )
        print_result(
            f"Recall rate of {rule} at load {load}",
            f"{approximate_rate:.1%} approximate, {exact_rate:.1%} exact",
        )


def benchmark_necker_annealing():
    for name, schedule in (("a quench", QUENCH_SCHEDULE), ("slow cooling", SLOW_COOLING_SCHEDULE)):
        impossible_count = 0
        for seed in range(NECKER_SEED_COUNT):
            simulation = load_preset("necker-cube", seed)
            simulation.custom_schedule = schedule
            simulation.start_annealing()
            simulation.advance(schedule.sweep_count + 30)
            if simulation.percept is Percept.IMPOSSIBLE:
                impossible_count += 1
        print_result(f"Impossible figures after {name}", f"{impossible_count} of {NECKER_SEED_COUNT}")


def benchmark_sampled_gradient():
    simulation = load_preset("three-bars")
    config = BoltzmannConfig(
        learning_rate=0, annealing_sweeps=100, measurement_sweeps=200, runs_per_pattern=1000
    )
    for update_count in (10, 20):
        run_to_completion(simulation.train(update_count))
        exact_gradient = simulation.evaluation.fit.gradient
        trainer = BoltzmannTrainer(simulation.free_network, simulation.task.patterns, config)
        trainer.run_sweeps(trainer.sweeps_per_update, 1, 0)
        clamped_correlations, free_correlations = trainer.means
        sampled_gradient = clamped_correlations - free_correlations
        similarity = compute_cosine_similarity(sampled_gradient, exact_gradient)
        print_result(
            f"Sampled against exact gradient, three bars at update {simulation.weight_update_count}",
            f"cosine {similarity:.4f}, largest error {np.abs(sampled_gradient - exact_gradient).max():.4f}",
        )


def benchmark_encoders():
    run_to_completion(load_preset("encoder-4-2-4").train(2))  # compiles the kernels
    for preset_name, seed_count in ENCODER_RUNS:
        update_counts = []
        run_seconds = []
        for seed in range(seed_count):
            start_time = time.perf_counter()
            simulation = load_preset(preset_name, seed)
            is_solved = run_to_completion(simulation.train(MAX_ENCODER_UPDATES))
            if is_solved:
                update_counts.append(simulation.weight_update_count)
                run_seconds.append(time.perf_counter() - start_time)
        print_result(
            preset_name,
            f"{len(update_counts)} of {seed_count} solved; median {np.median(update_counts):.0f} updates; "
            f"slowest {max(run_seconds):.2f} s",
        )


def benchmark_large_encoder():
    one_hot_codes = ["0" * index + "1" + "0" * (39 - index) for index in range(40)]
    model_spec = {
        "kind": "boltzmann",
        "patterns": [f"{code} {code}" for code in one_hot_codes],
        "hidden": 10,
        "connections": "encoder",
        "goal": "encoder",
        "learning": {"rate": 2, "centred": True, "hot": 1.5, "dropping": 0.1, "decay": 0.0001},
    }
    simulation = build_scene({"seed": 1, "model": model_spec}, REPOSITORY_ROOT).simulation
    run_to_completion(simulation.train(LARGE_ENCODER_UPDATE_COUNT, continue_past_goal=True))
    completion_rate = simulation.evaluation.codes.completion_probabilities.mean()
    print_result(
        f"40-10-40 completion rate after {LARGE_ENCODER_UPDATE_COUNT:,} updates", f"{completion_rate:.1%}"
    )


def find_cost_to_target(curve):
    """Return the first cost at which a curve of (cost, divergence) rows reaches the target, or infinity."""
    costs, divergences = curve.T
    return min(costs[divergences <= TARGET_DIVERGENCE], default=np.inf)


def benchmark_rbm_baseline():
    machine_costs = []
    rbm_costs = []
    for seed in range(BASELINE_SEED_COUNT):
        simulation = load_preset("race", seed)
        run_to_completion(simulation.train(2000))
        baseline = RBMBaseline(simulation.task, 3, simulation.config.learning_rate, seed)
        while baseline.train_slice(simulation.training_cost):
            pass
        machine_costs.append(find_cost_to_target(simulation.learning_curve[:, 1:3]))
        rbm_costs.append(find_cost_to_target(baseline.curve))
    print_result(
        f"Median unit updates to {TARGET_DIVERGENCE} nats: full machine, RBM",
        f"{np.median(machine_costs):,.0f}, {np.median(rbm_costs):,.0f}",
    )


def benchmark_mixing():
    simulation = load_preset("too-slow")
    experiment = MixingExperiment(simulation.free_network, simulation.task, simulation.config, 0)
    results = run_to_completion(experiment.run())
    print_result(
        "Sweeps to equilibrium, by weight magnitude",
        ", ".join(
            f"{sweep_count:.0f} at {magnitude:.2f}" for _, magnitude, sweep_count in results.mixing_times[::4]
        ),
    )
    print_result(
        f"Divergence, cooling from {INITIAL_TEMPERATURES[1]:g} for {ANNEALING_SWEEP_COUNTS} sweeps",
        results.schedule_divergences[1].round(2),
    )


PARTS = {
    "capacity": benchmark_capacity,
    "necker": benchmark_necker_annealing,
    "gradient": benchmark_sampled_gradient,
    "encoders": benchmark_encoders,
    "large_encoder": benchmark_large_encoder,
    "rbm_baseline": benchmark_rbm_baseline,
    "mixing": benchmark_mixing,
}


def main():
    for benchmark in PARTS.values():
        benchmark()
