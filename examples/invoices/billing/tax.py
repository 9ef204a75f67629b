RATES = {"DE": 0.19, "FR": 0.20}


def tax_for(net, country):
    """The value added tax on a net amount."""
    if country not in RATES:
        raise ValueError(f"no tax rate is known for {country}")
    return round(net * RATES[country], 2)
