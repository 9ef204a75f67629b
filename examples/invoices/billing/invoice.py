from .tax import tax_for


class Invoice:
    def __init__(self, country, prices):
        self.country = country
        self.prices = prices

    def total(self):
        """The sum of all prices, with tax."""
        net = sum(self.prices)
        return net + tax_for(net, self.country)
