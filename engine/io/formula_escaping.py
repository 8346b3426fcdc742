"""The apostrophe prefix that stops a spreadsheet from evaluating CSV text such as `=1+1` as a formula."""

_FORMULA_PREFIXES = ("=", "+", "-", "@")
_ESCAPED_PREFIXES = tuple(f"'{prefix}" for prefix in _FORMULA_PREFIXES)


def escape_formula(text: str) -> str:
    return f"'{text}" if text.lstrip().startswith(_FORMULA_PREFIXES) else text


def strip_formula_escape(text: str) -> str:
    return text[1:] if text.startswith(_ESCAPED_PREFIXES) else text
