"""The catalogue of messages against the code that makes them."""

import ast
import pickle
from datetime import date
from pathlib import Path

import sk_dss
from sk_dss.findings import Finding, Message, verbatim
from sk_dss.reports.language import in_language
from sk_dss.reports.sentences import catalogue, translated
from sk_dss.serial import from_json, packed, to_json, unpacked


def written_codes():
    """The codes that stand as the first argument of any Message or Finding in the source."""
    for path in Path(sk_dss.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", None) in ("Message", "Finding") and node.args:
                code = node.args[0]
                choices = [code.body, code.orelse] if isinstance(code, ast.IfExp) else [code]
                yield from (choice.value for choice in choices if isinstance(choice, ast.Constant))


def test_every_code_in_the_source_has_a_text():
    codes = set(written_codes())
    assert len(codes) > 80
    assert codes - catalogue().keys() == {"text"}


def test_a_message_is_the_same_after_json_and_after_a_worker():
    inner = Message("stale", {"last": date(2024, 3, 1)})
    values = {"due": inner, "verdict": verbatim("{{ 7 * 7 }} <b>")}
    message = Message("model_promoted", unpacked(from_json(to_json(packed(values)))))
    assert pickle.loads(pickle.dumps(message)).values == values
    assert str(message) == "stale: its energy data ends on 2024-03-01; {{ 7 * 7 }} <b>"


def test_a_finding_that_was_stored_as_text_keeps_its_code_and_its_words():
    finding = Finding("stuck_meter", verbatim("It stood still.").values)
    assert (finding.code, finding.message) == ("stuck_meter", "It stood still.")


def test_a_text_that_includes_another_gets_it_in_its_own_language():
    values = {"found": [5.0], "usual": None, "reason": Message("suspect_stuck")}
    stuck = Finding("stuck_meter", values, "warning", "flow_m3", date(2024, 3, 1), date(2024, 3, 9))
    assert "It counts nowhere" in str(stuck)
    with in_language("de"):
        assert "Bestätigung" in translated(stuck)
