"""The JSON API, version 1: writing. What is written for a plant is in its results when the answer comes."""

from fastapi import APIRouter

from sk_dss.records import Entry
from sk_dss.service.catching_up import catch_up
from sk_dss.web.bodies import Application, Confirmation, Day, Exclusion, LabResult, Name, NewSolution, Saving, Sheet
from sk_dss.web.guards import Served, Writer, open_plant, own_solution
from sk_dss.workspace import confirming, entries, solutions

router = APIRouter(prefix="/api/v1", tags=["writing"])


@router.post("/plants/{plant}/entries", status_code=204)
def enter(live: Served, access: Writer, plant: str, sheet: Sheet) -> None:
    """Enter a day's lab results and meter values. They outrank the sources."""
    entries.enter(live.workspace, open_plant(live, access, plant), **sheet.model_dump(), by=access.name)
    catch_up(live.workspace, plant)


@router.post("/plants/{plant}/lab-results", status_code=201, response_model_exclude_unset=True)
def enter_lab_result(live: Served, access: Writer, plant: str, result: LabResult) -> LabResult:
    """Enter one result, in place of any that was entered for its day."""
    entries.save(live.workspace, open_plant(live, access, plant), [Entry(**result.model_dump())], access.name)
    catch_up(live.workspace, plant)
    return result


@router.delete("/plants/{plant}/lab-results/{day}/{variable}", status_code=204)
@router.delete("/plants/{plant}/entries/{day}/{variable}", status_code=204)
def withdraw_entry(live: Served, access: Writer, plant: str, day: Day, variable: Name) -> None:
    """Take back an entered value."""
    entries.withdraw_entry(live.workspace, open_plant(live, access, plant), day, variable)
    catch_up(live.workspace, plant)


@router.post("/plants/{plant}/confirmations", status_code=204)
def confirm(live: Served, access: Writer, plant: str, body: Confirmation) -> None:
    """Confirm suspect values as true, so that they count."""
    confirming.confirm_once(live.workspace, open_plant(live, access, plant), body.variable, body.day, access.name)
    catch_up(live.workspace, plant)


@router.delete("/plants/{plant}/confirmations/{day}/{variable}", status_code=204)
def withdraw_confirmation(live: Served, access: Writer, plant: str, day: Day, variable: Name) -> None:
    """Take back the confirmation that holds that day."""
    confirming.withdraw_confirmation(live.workspace, open_plant(live, access, plant), variable, day)
    catch_up(live.workspace, plant)


@router.post("/plants/{plant}/exclusions", status_code=204)
def exclude(live: Served, access: Writer, plant: str, body: Exclusion) -> None:
    """Exclude a variable's values for a period, so that they count nowhere."""
    confirming.exclude(live.workspace, open_plant(live, access, plant), **body.model_dump(), by=access.name)
    catch_up(live.workspace, plant)


@router.delete("/plants/{plant}/exclusions/{day}/{variable}", status_code=204)
def withdraw_exclusion(live: Served, access: Writer, plant: str, day: Day, variable: Name) -> None:
    """Take back the exclusion that begins on that day."""
    confirming.withdraw_exclusion(live.workspace, open_plant(live, access, plant), variable, day)
    catch_up(live.workspace, plant)


@router.post("/plants/{plant}/applications", status_code=201)
def apply_solution(live: Served, access: Writer, plant: str, application: Application) -> Saving:
    """Record that a solution was applied, and get what it has saved so far."""
    saving = solutions.apply_solution(live.workspace, open_plant(live, access, plant), **application.model_dump())
    catch_up(live.workspace, plant)
    return Saving.model_validate(saving)


@router.delete("/plants/{plant}/applications/{day}/{solution}", status_code=204)
def withdraw_application(live: Served, access: Writer, plant: str, day: Day, solution: Name) -> None:
    """Take back an application."""
    solutions.withdraw_application(live.workspace, open_plant(live, access, plant), solution, day)
    catch_up(live.workspace, plant)


@router.post("/plants/{plant}/alerts/{opened}/acknowledgement", status_code=204)
def acknowledge_alert(live: Served, access: Writer, plant: str, opened: Day) -> None:
    """Acknowledge the alert that opened on that day."""
    entries.acknowledge_alert(live.workspace, open_plant(live, access, plant), opened, access.name)
    catch_up(live.workspace, plant)


@router.post("/solutions", status_code=201)
def add_solution(live: Served, access: Writer, solution: NewSolution) -> dict[str, str]:
    """Share a solution, and get its id. The token's name is kept as its source."""
    return {"id": solutions.add_solution(live.workspace, **solution.model_dump(), source=str(access.name))}


@router.put("/solutions/{solution}", status_code=204)
def change_solution(live: Served, access: Writer, solution: Name, body: NewSolution) -> None:
    """Correct a shared solution. A token for some plants can correct only its own."""
    solutions.change_solution(live.workspace, own_solution(live.workspace, access, solution), **body.model_dump())


@router.delete("/solutions/{solution}", status_code=204)
def remove_solution(live: Served, access: Writer, solution: Name) -> None:
    """Remove a shared solution that no plant has applied. A token for some plants can remove only its own."""
    solutions.remove_solution(live.workspace, own_solution(live.workspace, access, solution))
