"""The names of the perceptron's units, and the explanations beside its truth table."""

from engine.models.perceptron.circuit import TruthTable
from engine.models.perceptron.gates import ROW_COUNT, find_conflicting_rows, find_required_gate
from engine.scenes.perceptron.snapshot import PerceptronSnapshot
from gui.text import format_number

INPUT_NAMES = ("x₁", "x₂")
HIDDEN_NAMES = ("h₁", "h₂")
OUTPUT_NAME = "y"
PARAMETER_NAMES = ("w₁", "w₂", "threshold")


def get_neuron_names(table: TruthTable) -> tuple[str, ...]:
    return (*HIDDEN_NAMES[: table.hidden_count], OUTPUT_NAME)


def get_input_names(table: TruthTable, neuron_index: int) -> tuple[str, str]:
    """Return the names of one neuron's two inputs."""
    return HIDDEN_NAMES if table.has_hidden_inputs(neuron_index) else INPUT_NAMES


def format_heading(snapshot: PerceptronSnapshot) -> str:
    table = snapshot.truth_table
    if not table.is_separable:
        if snapshot.cycle_length:
            return f"No line will do: the rule goes round every {snapshot.cycle_length} steps"
        return "No line will do"
    if table.error_count:
        return f"{ROW_COUNT - table.error_count} of {ROW_COUNT} rows are right"
    return "Every row is right"


def format_explanation(snapshot: PerceptronSnapshot) -> str:
    """Describe the latest update, or explain why no update can solve the truth table."""
    if snapshot.truth_table.is_separable:
        return _describe_last_update(snapshot)
    return _describe_inseparability(snapshot.truth_table)


def _describe_last_update(snapshot: PerceptronSnapshot) -> str:
    update = snapshot.last_update
    if update is None:
        return (
            "Step shows the perceptron rule one row. After a mistake, it moves the line towards that corner."
        )
    prefix = f"Step {snapshot.step_count:,}, row {update.row_index:02b}:"
    if update.residual == 0:
        return f"{prefix} right, so nothing changes."
    parameters = zip(PARAMETER_NAMES, update.previous_neuron, snapshot.truth_table.neurons[-1], strict=True)
    changes = "\n".join(
        f"{name}  {format_number(old_value)} → {format_number(new_value)}"
        for name, old_value, new_value in parameters
        if old_value != new_value
    )
    expectation = "should" if update.residual > 0 else "should not"
    return f"{prefix} it {expectation} have fired, so\n{changes}"


def _describe_inseparability(table: TruthTable) -> str:
    conflicting_rows = find_conflicting_rows(table.features, table.targets)
    if conflicting_rows:
        first_row, second_row = conflicting_rows
        return (
            f"The hidden neurons answer rows {first_row:02b} and {second_row:02b} alike, so the output neuron "
            "cannot tell them apart. Move a hidden neuron's line between those two corners."
        )
    is_xor = find_required_gate(table.features, table.targets) == "xor"  # otherwise it is XNOR
    odd_relation = ">" if is_xor else "≤"  # for the rows 01 and 10
    even_relation = "≤" if is_xor else ">"  # for the rows 00 and 11
    return (
        "The dotted diagonals cross, so their middle would have to lie on both sides. With threshold t:\n"
        f"w₁ {odd_relation} t and w₂ {odd_relation} t give  w₁ + w₂ {odd_relation} 2t,\n"
        f"0 {even_relation} t and w₁ + w₂ {even_relation} t give  w₁ + w₂ {even_relation} 2t.\n"
        "Both cannot hold. It takes two hidden neurons."
    )
