"""What a server does so that it need not read a large fleet for each request."""

import pytest
from fastapi.testclient import TestClient
from reported import OWN, RANKED, RISING, UNRANKED

import sk_dss
from sk_dss.service.live import Live
from sk_dss.store import plants
from sk_dss.web.app import create_app
from sk_dss.workspace.access import EVERYTHING


@pytest.fixture
def client(workspace):
    return TestClient(create_app(workspace), base_url="http://localhost", client=("127.0.0.1", 1))


def test_the_ranking_comes_whole_or_in_pages(client):
    whole, rows, query = client.get("/api/v1/ranking").json(), [], "?limit=3"
    while query:
        answer = client.get(f"/api/v1/ranking{query}")
        assert int(answer.headers["X-Total-Count"]) == len(RANKED + UNRANKED)
        assert len(answer.json()) <= 3
        rows, query = rows + answer.json(), answer.links.get("next", {}).get("url")
    assert rows == whole
    assert client.get("/api/v1/ranking?offset=100").json() == []


def test_a_lists_script_has_its_rows(client):
    assert client.get("/lists/league.js").text.count('<th scope=\\"row\\">') == len(RANKED)
    assert client.get("/lists/other.js").status_code == 404


def test_only_a_plant_that_has_changed_is_read_again(workspace):
    live = Live(workspace)
    before = live.fleet(EVERYTHING)
    assert live.fleet(EVERYTHING) is before
    sk_dss.acknowledge_alert(workspace, RISING, before.plants[RISING].open_alerts[0].opened, "Ann")
    with workspace.database.writing() as connection:
        plants.write_error(connection, OWN, "the file is locked")
    after = live.fleet(EVERYTHING)
    assert {key for key in after.plants if after.plants[key] is not before.plants[key]} == {RISING, OWN}
    assert after.plants == Live(workspace).fleet(EVERYTHING).plants
    assert after.plants[RISING].open_alerts[0].acknowledged_by == "Ann"
