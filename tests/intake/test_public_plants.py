"""The shipped definitions, on the files as published, against tables that were converted independently."""

from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sk_dss import intake, quality
from sk_dss.config.base import read_toml, shipped, validate
from sk_dss.config.plant import Plant
from sk_dss.config.sources import ReadingOptions

TODAY = date(2026, 1, 1)
FOLDERS = {
    "melbourne": "melbourne-etp",
    "manresa": "uci-manresa",
    "oewa": "germany-oewa-2016",
    "tilburg": "tilburg",
    "muscatine": "muscatine",
    "denmark": "denmark-dhi-inflow",
    "helsinki": "helsinki-hsy-pumps",
}
TIDY = list(FOLDERS)[:5]


def defined(name):
    return validate(Plant, read_toml(shipped("plants") / "public" / f"{name}.toml") | {"id": name}, name)


def published(real_data, name):
    plant = defined(name)
    sources = [source.model_copy(update={"path": Path(source.path).name}) for source in plant.sources]
    fetched = intake.fetch(sources, real_data / "raw" / FOLDERS[name], {}, TODAY)
    return quality.clean(intake.ingest(sources, fetched, {}, timezone=plant.timezone, today=TODAY).records)


def with_suspects(records):
    """The days with the suspect values put back."""
    days = records.days.copy()
    for suspect in records.suspects:
        days.loc[pd.to_datetime(list(suspect.values)), suspect.variable] = list(suspect.values.values())
    return days


def tidy(real_data, name):
    return pd.read_csv(real_data / "tidy" / f"{name}.csv", index_col=0, parse_dates=True).asfreq("D")


@pytest.mark.parametrize("name", FOLDERS)
def test_definitions_are_valid(name):
    assert defined(name).sources


@pytest.mark.parametrize("name", TIDY)
def test_published_files_give_the_converted_values(real_data, name):
    days, expected = with_suspects(published(real_data, name)[0]), tidy(real_data, name)
    if name == "oewa":
        days = days.assign(energy_kwh=days.filter(like="submeter_").sum(axis=1))
    assert days.index.equals(expected.index)
    np.testing.assert_allclose(days[expected.columns], expected, atol=1e-3)


@pytest.mark.parametrize("name", FOLDERS)
def test_under_half_a_per_cent_of_real_values_are_set_aside(real_data, name):
    records = published(real_data, name)[0]
    every, kept = with_suspects(records).count(), records.days.count()
    # For some weeks of 2019, Melbourne's outflow is a millionth of its inflow.
    assert (1 - kept / every).drop("flow_out_m3" if name == "melbourne" else []).max() < 0.005


def test_long_headers_need_only_the_unit(real_data):
    path = real_data / "raw" / "melbourne-etp" / "Data-Melbourne_F_fixed.csv"
    read = intake.read_records(path, source=ReadingOptions(columns={"flow_m3": {"unit": "m3/s"}}), today=TODAY)
    expected = tidy(real_data, "melbourne")
    np.testing.assert_allclose(with_suspects(quality.clean(read.records)[0])[expected.columns], expected)


def test_oewas_monthly_totals_are_bills_that_balance(real_data):
    bills = pd.DataFrame(published(real_data, "oewa")[0].bills).pivot(index="start", columns="variable", values="value")
    assert len(bills) == 12
    balance = bills["energy_bought_kwh"] + bills["energy_generated_kwh"] - bills["energy_exported_kwh"]
    np.testing.assert_allclose(bills["energy_kwh"], balance, rtol=1e-3)


def test_tilburgs_inflow_parts_from_its_outflow_in_october_2021(real_data):
    starts = [each.start for each in published(real_data, "tilburg")[1] if each.code == "flow_imbalance"]
    assert f"{starts[-1]:%Y-%m}" == "2021-10"


def test_denmarks_whole_days_are_the_sums_of_their_hours(real_data):
    hourly = pd.read_csv(real_data / "raw" / FOLDERS["denmark"] / "wwtp.csv", sep=";", index_col=0, parse_dates=True)
    expected = hourly["flow"].resample("D").sum(min_count=24).dropna()
    assert len(expected) > 350
    np.testing.assert_allclose(published(real_data, "denmark")[0].days["flow_m3"][expected.index], expected)


def test_helsinkis_pumps_add_up_to_the_station(real_data):
    days = published(real_data, "helsinki")[0].days
    volumes = [f"pump_{pump}_m3" for pump in defined("helsinki").pumps]
    assert (len(days), len(volumes), len(days.filter(regex="pump_.*_kwh").columns)) == (16, 8, 8)
    np.testing.assert_allclose(days[volumes].sum(axis=1), days["flow_m3"], rtol=0.01)


def test_a_yearbook_of_93_plants(real_data):
    columns = {"plant": "id", "flow_m3": {"column": "annual_treatment_volume_10k_m3", "factor": 10_000}}
    plants, _ = intake.read_plants(real_data / "raw" / "multi-china-93" / "wwtp_data_final.csv", columns)
    assert plants["cod_in_mg_l"].count() == 93
    assert (plants["energy_kwh"] / plants["flow_m3"]).median() == pytest.approx(0.39, abs=0.005)
