"""The JSON API, version 1: actions, the energy by stage, and changes that are tried out."""

from fastapi import APIRouter, Request, Response
from pydantic import ConfigDict

from sk_dss.chain.actions import Status
from sk_dss.config.base import validate
from sk_dss.reports.actions import action_frame
from sk_dss.service.catching_up import catch_up
from sk_dss.web.bodies import Name, Style, table_response
from sk_dss.web.guards import Chosen, Reader, Served, Writer, open_plant
from sk_dss.workspace import stages
from sk_dss.workspace.actions import Decision, decide, read_actions

router = APIRouter(prefix="/api/v1")

_PUMP = "pump_efficiency_pct."


class ActionChanges(Decision):
    """Changes to an action. What is left out stays as it is, and null clears an owner, a solution or a cost."""

    model_config = ConfigDict(defer_build=False)  # FastAPI needs it built


@router.get("/actions", tags=["results"])
def actions(live: Served, chosen: Chosen, status: Status | None = None, style: Style = "json") -> Response:
    """What to do, the most valuable first; then what is done, and what was dismissed."""
    return table_response(action_frame(read_actions(live.workspace, chosen, status)), style)


@router.patch("/plants/{plant}/actions/{action}", tags=["writing"], status_code=204)
def update_action(live: Served, access: Writer, plant: str, action: Name, decision: ActionChanges) -> None:
    """Give an action a status, an owner, a remedy or a cost. Marking it done measures its saving."""
    decide(live.workspace, open_plant(live, access, plant), action, decision)
    catch_up(live.workspace, plant)


@router.get("/stages", tags=["results"])
def energy_by_stage(live: Served, chosen: Chosen, style: Style = "json") -> Response:
    """The kWh a day that aeration, pumping and the sludge line should take, beside what their meters show."""
    return table_response(stages.energy_by_stage(live.workspace.limited_to(chosen)), style)


@router.get("/plants/{plant}/what-if", tags=["plants"])
def what_if(request: Request, live: Served, access: Reader, plant: str, style: Style = "json") -> Response:
    """Price changes to a plant.

    The query has any of `oxygen_mg_l`, `oxygen_now_mg_l`, `blower_saving_pct`, `pump_efficiency_pct.PUMP`,
    `engine_efficiency_pct`, `load_pct`, `flow_pct`, `cost`, `lifetime_years` and `discount_rate_pct`.
    """
    query = {name: value for name, value in request.query_params.items() if name != "format"}
    pumps = {name.removeprefix(_PUMP): query.pop(name) for name in list(query) if name.startswith(_PUMP)}
    trial = validate(stages.Trial, {"pump_efficiency_pct": pumps, **query}, "what-if")
    return table_response(stages.try_out(live.workspace, open_plant(live, access, plant), trial), style)
