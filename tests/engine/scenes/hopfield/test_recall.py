import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.core.masks import HALVES
from engine.models.hopfield.memories import LearningRule
from engine.models.hopfield.recall import RecallOutcome, RecallResult
from engine.models.ising.model import ALL_INDICES
from engine.scenes.hopfield.edits import CorruptCue, EraseCue, SetLearningRule, ShowMemory
from engine.scenes.hopfield.spec import build_hopfield
from engine.scenes.ising.edits import ClampSpins, SetSpins
from tests.support.reference_models import load_preset

FACE_COUNT = 5


def build_simulation(seed=0, **keys):
    return build_hopfield({"kind": "hopfield", "rule": "hebb"} | keys, seed, None)


def build_from_rows(*rows, **keys):
    """Build a network one spin high, with each of `rows` as a memory."""
    return build_simulation(size=[len(rows[0]), 1], memories=[{"picture": row} for row in rows], **keys)


def recall_after(simulation, *edits):
    for edit in edits:
        edit.apply(simulation)
    return simulation.recall()


@pytest.fixture
def random_network():
    return build_simulation(size=[20, 20], random_memories=5)


@settings(max_examples=15)
@given(rule=st.sampled_from(LearningRule), memory_count=st.integers(1, 9), seed=st.integers(0, 999))
def test_asynchronous_updates_never_raise_the_energy(rule, memory_count, seed):
    simulation = build_simulation(
        seed, rule=rule, size=[4, 3], random_memories=memory_count, random_seed=seed
    )
    weights = simulation.export_arrays()["weights"]
    CorruptCue(0.5, seed).apply(simulation)

    energies = []
    for _ in range(40):
        state = simulation.network.state
        energy, _ = simulation.observables
        assert energy == pytest.approx(-state @ weights @ state / 2, abs=1e-9)
        energies.append(energy)
        simulation.advance(simulation.min_step)

    assert np.diff(energies).max() < 1e-9


def test_antiferromagnetic_pair_cycles_with_synchronous_updates():
    simulation = build_from_rows("+-", "-+", updates="all-at-once")
    assert simulation.export_arrays()["weights"][0, 1] == -1
    assert simulation.network.state.tolist() == [-1, -1]
    assert simulation.recall().outcome is RecallOutcome.CYCLE
    assert not simulation.is_finished


def test_antiferromagnetic_pair_converges_with_asynchronous_updates():
    simulation = build_from_rows("+-", "-+")
    assert simulation.recall().outcome is RecallOutcome.RECALLED
    energy, _ = simulation.observables
    assert energy == -1


def test_hebb_rule_leaves_correlated_memories_unstable():
    simulation = build_from_rows("+++++", "++++-", "+++-+")
    assert simulation.memories.stable_mask.tolist() == [True, False, False]
    assert [recall_after(simulation, ShowMemory(index)) for index in range(3)] == [
        RecallResult(RecallOutcome.RECALLED, (0,)),
        RecallResult(RecallOutcome.UNSTABLE, (1,), hamming_distance=1),
        RecallResult(RecallOutcome.UNSTABLE, (2,), hamming_distance=1),
    ]


def test_mostly_flipped_cue_is_classified_as_inverted(random_network):
    result = recall_after(random_network, ShowMemory(3), CorruptCue(0.85, seed=0))
    assert result == RecallResult(RecallOutcome.INVERTED, (3,))


def test_majority_vote_is_classified_as_a_mixture(random_network):
    majority_vote = random_network.memories.patterns[[0, 2, 4]].sum(axis=0) > 0
    result = recall_after(random_network, SetSpins(ALL_INDICES, majority_vote))
    assert result == RecallResult(RecallOutcome.MIXTURE, (0, 2, 4))


def test_clamped_errors_are_classified_as_clamped(random_network):
    clamp_top_half = ClampSpins(np.arange(200), clamped=True)
    result = recall_after(random_network, ShowMemory(1), CorruptCue(0.3, seed=0), clamp_top_half)
    assert result.outcome is RecallOutcome.CLAMPED
    assert result.memory_indices == (1,)


def test_default_rule_recalls_similar_faces():
    simulation = load_preset("hopfield-faces")
    corruptions = [CorruptCue(0.2, seed) for seed in range(6)] + [EraseCue(half) for half in HALVES]
    for index in range(FACE_COUNT):
        for corruption in corruptions:
            result = recall_after(simulation, ShowMemory(index), corruption)
            assert result == RecallResult(RecallOutcome.RECALLED, (index,)), corruption


def test_hebb_rule_cannot_store_similar_faces():
    simulation = load_preset("hopfield-faces")
    SetLearningRule(LearningRule.HEBB).apply(simulation)
    for index in range(FACE_COUNT):
        assert recall_after(simulation, ShowMemory(index)).outcome is RecallOutcome.UNSTABLE
