from billing.invoice import Invoice


def test_total_includes_tax():
    assert Invoice("DE", [60, 40]).total() == 119
