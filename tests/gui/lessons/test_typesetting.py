import pytest

from gui.lessons.typesetting import FormulaView, render_html


def test_html_in_template_and_values_is_escaped(qapp):
    markup = render_html("<img src=x> & **<a>** <b%>", {"a": "<i>", "b": 0.25})
    assert "&lt;img src=x&gt; &amp; <b>" in markup
    assert "&lt;i&gt;" in markup
    assert "25%" in markup


@pytest.mark.parametrize("value", [-1.5e-30, 12345.0, 1e60, None, True, "↑↓ or {\\x", "}"])
def test_formula_is_typeset_with_any_metric_value(qapp, value):
    formula = FormulaView("x = <a> = <a%>")
    formula.show_metrics({"a": value})
    assert formula.is_typeset
