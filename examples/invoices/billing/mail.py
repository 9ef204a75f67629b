from .invoice import Invoice


def reminder(invoice: Invoice):
    return f"Please pay {invoice.total():.2f}."


def statement(entries):
    return [entry.total() for entry in entries]
