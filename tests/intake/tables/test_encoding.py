import pytest

from sk_dss.findings import DataError
from sk_dss.intake.tables.encoding import as_utf8


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text", ["", "°", "m³;€\n1;2\n", "#\nDatum;Kläranlage\n", "a;b\n" + "1;2\n" * 9_000 + "é;ß\n"], ids=len
)
def test_the_usual_encodings_need_no_declaring(text, encoding):
    assert as_utf8(text.encode(encoding), None) == text.encode()


def test_a_declared_encoding_outranks_a_usual_one():
    assert as_utf8("Ã¤".encode("cp1252"), "cp1252").decode() == "Ã¤"  # the same bytes are ä in UTF-8


def test_bytes_in_no_usual_encoding_are_refused_with_a_hint():
    with pytest.raises(DataError, match='write its own, like encoding = "gbk"') as raised:
        as_utf8(b"a\x81\x8d", None)
    assert (raised.value.hint.table, raised.value.hint.key) == ("[[source]]", "encoding")
