import io
import mimetypes
import re
from types import SimpleNamespace
from urllib.parse import quote

import openpyxl
import pytest
from fastapi.testclient import TestClient
from fleets import END
from reported import OWN, RISING, SECRET

from sk_dss.service.tokens import create_token
from sk_dss.web.app import create_app
from sk_dss.web.guards import COOKIE, form_key
from sk_dss.workspace.solutions import add_solution

RESULT = {"day": str(END), "variable": "cod_in_mg_l", "value": 500}
SHEET = {"action": "sheet", "day": str(END), "value.cod_out_mg_l": "50"}
RESULTS = f"/api/v1/plants/{OWN}/lab-results"
RANKING = "/api/v1/ranking"


@pytest.fixture
def client(workspace):
    return TestClient(create_app(workspace), "http://localhost:8000")


def bearing(token):
    return {"Authorization": f"Bearer {token}"}


def test_scripts_are_served_as_scripts_whatever_the_system_calls_them(client, monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    assert client.get("/assets/charts.js").headers["content-type"].startswith("text/javascript")


def test_loopback_reads_freely_but_only_under_its_own_names_and_not_through_a_proxy(client):
    for host, status in {
        "127.0.0.1:8000": 200,
        "[::1]:80": 200,
        "rebound.example": 400,
        "localhost.example": 400,
    }.items():
        assert client.get(RANKING, headers={"Host": host}).status_code == status
    assert client.get(RANKING, headers={"X-Forwarded-For": "192.0.2.1"}).status_code == 401


@pytest.mark.parametrize("options", [("--host", "192.0.2.1"), ("--allow-host", "dss.example")])
def test_serving_further_does_not_start_without_a_token(workspace, cli, options):
    assert "needs tokens" in cli("-C", workspace.root, "serve", *options, exit_code=2).output


@pytest.mark.parametrize("options", [{"host": "192.0.2.1"}, {"allowed_hosts": ["DSS.example"]}])
def test_serving_further_needs_a_token_for_everything_but_health(workspace, options):
    token = create_token(workspace, "reader")
    client = TestClient(create_app(workspace, **options), "http://dss.example")
    for path in (RANKING, "/", f"/plants/{OWN}.html", "/workbook.xlsx", "/metrics"):
        assert client.get(path, headers={"Host": "localhost"}).status_code == 401
        assert client.get(path, headers=bearing(token)).status_code == 200
    assert client.get(RANKING, auth=("power-bi", token)).status_code == 200
    assert client.get("/health").json() == {"status": "ok"}


def test_every_write_needs_a_bearer_token_that_can_write(client, workspace):
    reader, writer = create_token(workspace, "reader"), create_token(workspace, "writer", can_write=True)
    paths = client.get("/openapi.json").json()["paths"]
    writes = [(method, path) for path, methods in paths.items() for method in methods if method != "get"]
    assert len(writes) == 16
    for method, template in writes:
        names = {"variable": "cod_in_mg_l", "solution": "any", "action": "gap"}
        path = template.format(plant=OWN, day=END, opened=END, year=2024, **names)
        assert client.request(method, path).status_code == 401
        assert client.request(method, path, auth=("", writer)).status_code == 401
        assert client.request(method, path, headers={"Cookie": f"sk_dss_token={writer}"}).status_code == 401
        assert client.request(method, path, headers=bearing(reader)).status_code == 403


def test_a_form_counts_only_from_our_own_page(client, workspace):
    path = f"/enter/{OWN}.html"
    assert client.post(path, data=SHEET).status_code == 401
    signed = client.post("/sign-in", data={"token": create_token(workspace, "Ann", True)}, follow_redirects=False)
    assert "HttpOnly" in signed.headers["set-cookie"]
    form = SHEET | {"key": re.search(r'name="key" value="(\w+)"', client.get(path).text)[1]}
    assert client.post(path, data=SHEET).status_code == 403
    for foreign in ({"Origin": "http://localhost:9000"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}):
        assert client.post(path, data=form, headers=foreign).status_code == 403
    assert client.get("/api/v1/lab-results").json() == []
    assert "The sheet is saved" in client.post(path, data=form, headers={"Origin": "http://localhost:8000"}).text


def test_a_token_is_stored_hashed_and_ends_when_revoked(client, workspace, cli):
    token = cli("-C", workspace.root, "tokens", "create", "Ann", "--write").stdout.strip()
    assert client.post(RESULTS, json=RESULT, headers=bearing(token)).status_code == 201
    assert not any(token.encode() in path.read_bytes() for path in workspace.root.glob("sk-dss.sqlite*"))
    assert "already" in cli("-C", workspace.root, "tokens", "create", "Ann", exit_code=2).output
    assert "Ann,write,all," in cli("-C", workspace.root, "tokens", "list", "--format", "csv").stdout
    cli("-C", workspace.root, "tokens", "revoke", "Ann")
    assert client.get(RANKING, headers=bearing(token)).status_code == 401
    cli("-C", workspace.root, "tokens", "revoke", "Ann", exit_code=2)


def test_oversized_requests_are_refused(client):
    assert client.post("/sign-in", content=b"x" * 70_000).status_code == 413
    assert client.post("/sign-in", content=iter([b"x"])).status_code == 411
    assert client.get(f"{RANKING}?{'x' * 9000}").status_code == 414
    assert client.get("/api/v1/daily?limit=1000000").status_code == 422


def test_a_token_for_one_plant_learns_nothing_of_the_others_but_their_scores(client, workspace):
    add_solution(workspace, "Mend the valve", "It stuck.", ["energy_rise"], source="Hidden Works")
    whole = client.get(RANKING).json()
    headers = bearing(create_token(workspace, "theirs", True, [RISING]))
    assert client.get(RANKING).status_code == 401

    ranking = client.get(RANKING, headers=headers).json()
    assert [(row["rank"], row["plant"]) for row in ranking] == [(1, None), (2, None), (3, RISING), (4, None)]
    assert ranking[2] == whole[2]
    assert ranking[1]["score"] == round(whole[1]["score"])
    told = {name for name, value in ranking[1].items() if value is not None}
    assert told == {"rank", "rank_low", "rank_high", "score", "score_low", "score_high", "grade", "as_of"}

    documented = [path for path, methods in client.get("/openapi.json").json()["paths"].items() if "get" in methods]
    pages = [
        "/",
        "/?on=2024-10-01",
        "/actions.html",
        "/plants/{plant}.html",
        "/enter/{plant}.html",
        "/forecast.html",
        "/accounts.html",
        "/audits/{plant}.html",
        f"{RANKING}?as_of=2024-10-01&format=csv",
    ]
    answers = [
        client.get(path.format(plant=quote(RISING), period=2024), headers=headers) for path in documented + pages
    ]
    assert {answer.status_code for answer in answers} == {200}
    book = openpyxl.load_workbook(io.BytesIO(client.get("/workbook.xlsx", headers=headers).content))
    said = " ".join([*(answer.text for answer in answers), *(str(list(sheet.values)) for sheet in book)])
    for secret in (SECRET, "Hidden Works", "Secret Vale", OWN, "1+1", "unreadable", f"{whole[1]['long_run_pe']:.0f}."):
        assert secret not in said


def test_a_token_whose_only_plant_is_gone_sees_no_other(workspace):
    headers = bearing(create_token(workspace, "theirs", False, [RISING]))
    (workspace.root / "plants" / f"{RISING}.toml").unlink()
    workspace.reread()
    client = TestClient(create_app(workspace), "http://127.0.0.1", headers=headers)
    documented = [path for path, methods in client.get("/openapi.json").json()["paths"].items() if "get" in methods]
    for path in ["/", "/actions.html", "/forecast.html", "/accounts.html", *documented]:
        if "{" not in path:
            answer = client.get(path)
            assert answer.status_code == 200, path
            assert not any(secret in answer.text for secret in (SECRET, "Hidden Works", OWN)), path
    for table in ("totals?by=fleet", "forecast?by=fleet", "directive/milestones", "stages", "entries"):
        assert client.get(f"/api/v1/{table}").json() == []


def test_a_token_for_some_plants_sees_that_one_failed_but_not_the_errors_text(client, workspace):
    headers = bearing(create_token(workspace, "theirs", only=["unreadable"]))
    for path in ("/", "/plants/unreadable.html", "/api/v1/plants"):
        answer = client.get(path, headers=headers).text
        assert "could not be read" in answer
        assert "missing.csv" not in answer


def test_a_closed_plant_looks_like_one_that_does_not_exist(client, workspace):
    headers = bearing(create_token(workspace, "theirs", True, [OWN]))
    for method, path in (
        *(("get", f"/api/v1/plants/{{}}{end}") for end in ("", "/daily", "/monthly", "/explanation")),
        *(("get", f"/api/v1/{table}?plant={{}}") for table in ("daily", "alerts", "plants")),
        ("get", "/plants/{}.html"),
        ("get", "/enter/{}.html"),
        ("delete", f"/api/v1/plants/{{}}/exclusions/{END}/cod_in_mg_l"),
        ("delete", f"/api/v1/plants/{{}}/applications/{END}/any"),
        ("post", "/api/v1/plants/{}/lab-results"),
        ("post", f"/api/v1/plants/{{}}/alerts/{END}/acknowledgement"),
        ("delete", f"/api/v1/plants/{{}}/lab-results/{END}/cod_in_mg_l"),
    ):
        closed, absent = (
            client.request(method, path.format(plant), json=RESULT, headers=headers) for plant in (SECRET, SECRET[:-1])
        )
        assert (closed.status_code, closed.text) == (404, absent.text)


def test_no_refusal_names_or_quotes_a_wrong_file_of_the_server(workspace, caplog):
    token = create_token(workspace, "theirs", True, [OWN])

    def spoil(name):
        path = workspace.root / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("planted_key = 1\n" + (path.read_text(encoding="utf-8") if path.exists() else ""), "utf-8")

    spoil(f"plants/{OWN}.toml")
    spoil("kpi_rules/directive.toml")
    workspace.reread()
    client = TestClient(create_app(workspace), "http://localhost", headers=bearing(token))
    signed_in = client.post("/sign-in", data={"token": token, "next": "index.html"})
    assert signed_in.is_success
    form = {"key": form_key(SimpleNamespace(cookies={COOKIE: token})), "variable": "energy_kwh", "reason": "storm"}
    form |= dict.fromkeys(["day", "first", "last"], str(END)) | {"solution": "aeration_lower_oxygen", "fault": "gap"}
    answers = [
        client.post(f"/enter/{OWN}.html", data=form | {"action": action, "form": action})
        for action in ("apply", "exclude", "plan", "confirm")
    ]
    answers.append(client.post(f"/forecast.html?year=2025&plant={OWN}", data=form | {"cost": "5"}))
    answers.append(client.patch(f"/api/v1/budgets/2025?plant={OWN}", json={"cost": 5}))
    answers += [client.get(f"/api/v1/{path}") for path in ("directive", f"plants/{OWN}/audit")]
    spoil("sk-dss.toml")
    answers.append(client.patch(f"/api/v1/budgets/2025?plant={OWN}", json={"cost": 5}))
    for answer in answers:
        assert answer.status_code == 422, answer.url
        assert "planted_key" not in answer.text, answer.url
        assert workspace.root.name not in answer.text, answer.url
    assert "planted_key" in caplog.text
