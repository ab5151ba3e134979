"""What to tell the engineer who has just connected a plant."""

import shlex
from collections.abc import Collection, Iterator, Mapping

from sk_dss.config.plant import Plant
from sk_dss.glossary import metered_pumps


def next_steps(plant: Plant, variables: Collection[str], guesses: Mapping[str, str]) -> Iterator[str]:
    """What a plant with these ``variables`` still lacks, and what is assumed of it. ``guesses`` are by variable."""
    command = f"sk-dss plant set {shlex.quote(plant.id)}"
    if guesses:
        pairs = shlex.join(f"{variable}={column}" for variable, column in guesses.items())
        yield f'If what is under "perhaps" is right, take those columns with: {command} {pairs}'
    if any(pump not in plant.pumps for pump in metered_pumps(variables)):
        yield f"A pump is graded once it has its head, as in: {command} 'pumps.*.head_m=8'"
    needs = {
        "cod_in_mg_l or bod_in_mg_l": "cod_in_mg_l" in variables or "bod_in_mg_l" in variables,
        "energy_kwh, by meter or by bill": "energy_kwh" in variables,
    }
    if lacking := [name for name, is_there in needs.items() if not is_there]:
        yield f"For a grade and a rank, it still needs {', and '.join(lacking)}."
    elif "treatment" not in plant.model_fields_set:
        yield f"If it must remove nitrogen, its benchmark allows for that after: {command} treatment=nitrification"
    if "permit" not in plant.model_fields_set and any(name.endswith("_out_mg_l") for name in variables):
        yield "Its effluent is tested against the EU directive's limits, until you give it its own permit."
