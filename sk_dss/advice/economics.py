"""Whether a saving is worth its cost."""

from dataclasses import dataclass

from sk_dss.kpi.ranged import Ranged

LIFETIME_YEARS, DISCOUNT_RATE_PCT = 10.0, 4.0  # product defaults


@dataclass(frozen=True)
class Investment:
    """A ``cost`` that is paid now, for a saving at the end of each of ``lifetime_years``."""

    cost: float
    lifetime_years: float = LIFETIME_YEARS
    discount_rate_pct: float = DISCOUNT_RATE_PCT

    def payback_years(self, money_per_year: Ranged) -> Ranged | None:
        """The cost over the saving, with no discounting; None if nothing is saved. Its range may be endless."""
        if money_per_year.value <= 0:
            return None
        value, least, most = money_per_year
        return Ranged(self.cost / value, self.cost / most, self.cost / least if least > 0 else float("inf"))

    def net_present_value(self, money_per_year: Ranged) -> Ranged:
        """Saving x (1 - (1 + rate) ^ -years) / rate - cost, at today's prices.

        Examples
        --------
        >>> round(Investment(5000, 10, 5).net_present_value(Ranged(1000, 800, 1200)).value)
        2722
        """
        rate = self.discount_rate_pct / 100
        annuity = (1 - (1 + rate) ** -self.lifetime_years) / rate if rate else self.lifetime_years
        return Ranged(*(each * annuity - self.cost for each in money_per_year))
