"""Health, and metrics for Prometheus."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime, time

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily

from sk_dss.reports.views import FleetView, PlantFacts
from sk_dss.service.live import Live
from sk_dss.web.guards import Reader, Served

router = APIRouter(tags=["monitoring"])


def _last_record(plant: PlantFacts) -> float | None:
    day = plant.last_day
    return datetime.combine(day, time(), UTC).timestamp() if day else None


_OF_PLANTS: dict[str, tuple[str, Callable[[PlantFacts], float | None]]] = {
    "score": ("Score over 365 days, from 0 to 100.", lambda plant: plant.year.score),
    "rank": ("Rank over 365 days.", lambda plant: plant.year.rank),
    "energy_kwh_per_pe_year": ("Energy per PE over 365 days.", lambda plant: plant.year.energy_kwh_per_pe_year),
    "last_record_timestamp_seconds": ("The start of the last day with records.", _last_record),
    "silent": ("1 if an active plant's records have stopped.", lambda plant: plant.silent),
    "failed": ("1 if the plant's last run failed.", lambda plant: bool(plant.error)),
    "open_alerts": ("The number of open alerts.", lambda plant: len(plant.open_alerts)),
    "urgent": ("The number of urgent lines.", lambda plant: sum(line.is_urgent for line in plant.attention)),
}


class _Collector:
    def __init__(self, live: Live, fleet: FleetView) -> None:
        self.live, self.fleet = live, fleet

    def collect(self) -> Iterator[GaugeMetricFamily]:
        ended = self.live.last_run()
        yield GaugeMetricFamily(
            "sk_dss_last_run_timestamp_seconds",
            "When a run last ended with results.",
            ended.timestamp() if ended else 0,
        )
        for name, (description, value_of) in _OF_PLANTS.items():
            family = GaugeMetricFamily(f"sk_dss_plant_{name}", description, labels=["plant"])
            for plant in self.fleet.plants.values():
                if (value := value_of(plant)) is not None:
                    family.add_metric([plant.id], float(value))
            yield family
        yield self._attention()

    def _attention(self) -> GaugeMetricFamily:
        description = "1 for each line of what needs attention."
        family = GaugeMetricFamily("sk_dss_plant_attention", description, labels=["plant", "kind", "urgent"])
        for line in self.fleet.attention:
            family.add_metric([line.plant, line.kind.value, str(line.is_urgent).lower()], 1)
        return family


@router.get("/health", include_in_schema=False)
@router.get("/api/v1/health")
def health(live: Served) -> dict[str, str]:
    """Whether the server reaches its database. It needs no token, and tells nothing else."""
    live.last_run()
    return {"status": "ok"}


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def metrics(live: Served, access: Reader) -> Response:
    """Prometheus metrics of the last run, and of each plant that the token may see."""
    return Response(generate_latest(_Collector(live, live.fleet(access))), media_type=CONTENT_TYPE_LATEST)
