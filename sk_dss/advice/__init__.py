"""From assessments to decisions: effluent compliance, energy alerts, and what a solution saved."""

from sk_dss.advice.alerts import Alert, AlertReport, energy_alerts
from sk_dss.advice.effluent import Compliance, LimitResult, compliance, each_sample
from sk_dss.advice.measurement import Saving, measure_saving

__all__ = [
    "Alert",
    "AlertReport",
    "Compliance",
    "LimitResult",
    "Saving",
    "compliance",
    "each_sample",
    "energy_alerts",
    "measure_saving",
]
