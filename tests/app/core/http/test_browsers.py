"""What a browser meets without a key: allowed origins, rate limits and proxies."""

from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient

from app.core.errors import BadSettings, RateLimited
from app.core.http import limits
from app.core.http.limits import TokenBuckets
from app.core.settings import Settings
from app.main import create_app
from tests.app.support import ADMIN_KEY, API_KEY, bearer

SHOP = {"Origin": "https://shop.example"}
ASKING = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}


@pytest.fixture
def serve(database, database_url):
    """Starts the app with two requests a minute for each address. Gives a client in this process."""
    with ExitStack() as started:

        def serve(**changes):
            values = {"api_key": API_KEY, "admin_key": ADMIN_KEY, "address_rate_limit": 2} | changes
            app = create_app(Settings(database_url=database_url, cors_origins=SHOP["Origin"], **values))
            return started.enter_context(caller(app, "127.0.0.1"))

        yield serve


def caller(app, address):
    return TestClient(app, base_url="http://127.0.0.1", client=(address, 1), raise_server_exceptions=False)


def statuses(client, times, path="/docs", **headers):
    return [client.get(path, headers=headers).status_code for _ in range(times)]


def test_a_bucket_refills_evenly_and_refusals_are_free():
    now = 0.0
    buckets = TokenBuckets(3, "requests", clock=lambda: now)

    def wait_after(requests):
        for _ in range(requests):
            buckets.spend("a")
        with pytest.raises(RateLimited) as refusal:
            buckets.spend("a")
        return refusal.value.retry_after

    assert wait_after(3) == 20
    now = 15.5
    assert wait_after(0) == 5
    now += 5
    assert wait_after(1) == 20
    now += 3600
    assert wait_after(3) == 20


def test_only_the_latest_clients_are_remembered(monkeypatch):
    monkeypatch.setattr(limits, "MAX_CLIENTS", 2)
    buckets = TokenBuckets(1, "requests", clock=lambda: 0.0)
    for client in "abc":
        buckets.spend(client)
    with pytest.raises(RateLimited):
        buckets.spend("b")
    buckets.spend("a")
    with pytest.raises(RateLimited):
        buckets.spend("b")


def test_keys_and_probes_pass_a_spent_address(serve):
    client = serve()
    assert statuses(client, 3, "/v1/items", **bearer("wrong")) == [401, 401, 429]
    for path in ("/", "/docs", "/embed/v1.js", "/v1/items", "/no/such/route"):
        assert statuses(client, 1, path) == [429]
    for path in ("/healthz", "/readyz"):
        assert statuses(client, 3, path) == [200] * 3
    for key in (API_KEY, ADMIN_KEY):
        for path in ("/v1/items", "/docs"):
            assert statuses(client, 3, path, **bearer(key)) == [200] * 3
    assert statuses(client, 1, "/v1/admin/models", **bearer(API_KEY)) == [403]


def test_questionnaires_count_once_and_have_limits_of_their_own(serve, trained):
    client = serve(public_questionnaires=True, address_rate_limit=6, start_rate_limit=2, token_rate_limit=1)
    replies = [client.post("/v1/questionnaires", json={}) for _ in range(3)]
    assert [reply.status_code for reply in replies] == [201, 201, 429]
    first, second = (reply.json() for reply in replies[:2])
    assert statuses(client, 2, f"/v1/questionnaires/{first['id']}", **bearer(first["token"])) == [200, 429]
    assert statuses(client, 1, f"/v1/questionnaires/{second['id']}", **bearer(second["token"])) == [200]
    assert statuses(client, 1) == [429]
    assert statuses(client, 1, f"/v1/questionnaires/{first['id']}", **bearer(API_KEY)) == [200]


def test_this_machine_is_limited_as_any_other(serve):
    assert statuses(serve(api_key=None), 3, "/v1/items") == [401, 401, 429]


@pytest.mark.parametrize(
    ("peer", "first", "second", "shared"),
    [
        ("192.0.2.9", "198.51.100.1", "198.51.100.2", True),
        ("10.0.0.1", "198.51.100.1", "198.51.100.2", False),
        ("10.0.0.1", "198.51.100.1", "203.0.113.7, 198.51.100.1:99, 10.2.2.2", True),
        ("10.0.0.1", "2001:db8:0:1::1", "2001:db8:0:1:ffff::2", True),
        ("10.0.0.1", "2001:db8:0:1::1", "2001:db8:0:2::1", False),
        ("10.0.0.1", "::ffff:198.51.100.1", "198.51.100.1", True),
        ("10.0.0.1", "::ffff:198.51.100.1", "::ffff:198.51.100.2", False),
        ("10.0.0.1", "nonsense", "other nonsense", True),
    ],
)
def test_who_shares_a_bucket(serve, peer, first, second, shared):
    client = caller(serve(address_rate_limit=1, trusted_proxies="10.0.0.0/8, ::1").app, peer)
    assert statuses(client, 1, **{"X-Forwarded-For": first}) == [200]
    assert statuses(client, 1, **{"X-Forwarded-For": second}) == [429 if shared else 200]


def test_a_listed_origin_can_read_every_failure(serve):
    client = serve(address_rate_limit=1)
    client.app.add_api_route("/v1/broken", lambda: 1 / 0)
    replies = [
        client.get("/v1/broken", headers=SHOP | bearer(API_KEY)),
        client.post("/v1/questions", headers=SHOP | bearer(API_KEY), content=b"{"),
        client.get("/v1/items", headers=SHOP),
        client.get("/v1/items", headers=SHOP),
    ]
    assert [reply.status_code for reply in replies] == [500, 400, 401, 429]
    assert {reply.headers["access-control-allow-origin"] for reply in replies} == {SHOP["Origin"]}
    limited = replies[-1]
    assert limited.json()["code"] == "rate_limited"
    assert 1 <= int(limited.headers["retry-after"]) <= 60
    assert limited.headers["access-control-expose-headers"] == "Retry-After, X-Request-Id"

    assert client.options("/v1/questionnaires", headers=SHOP | ASKING).status_code == 200
    other = client.get("/healthz", headers={"Origin": "https://other.example"})
    assert "access-control-allow-origin" not in other.headers


def test_origins_are_spelt_as_browsers_send_them():
    origins = Settings(
        cors_origins="https://a.example:443,http://b.example:80,http://c.example:443"
    ).cors_origins
    assert origins == ("https://a.example", "http://b.example", "http://c.example:443")


@pytest.mark.parametrize("proxies", ["*", "proxy.example", "10.0.0.1/8"])
def test_a_proxy_is_an_address_or_a_network(proxies):
    with pytest.raises(BadSettings, match="addresses or networks"):
        Settings(trusted_proxies=proxies).check_serving()
