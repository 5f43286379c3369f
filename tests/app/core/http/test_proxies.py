"""A real server behind a real nginx and a real Caddy."""

from urllib.parse import quote, urljoin

import httpx
import pytest

from tests.app.nginx import documented_caddy, documented_location, nginx
from tests.app.support import ADMIN_KEY, bearer, wait_until
from tests.browser.support import address, serving, working

IDS = [
    *("a/b", "a//b", "/a", "a/", "a/./b", "a/../b", "../users/u0", "../../../shop", "a..b", "a\\b"),
    *(
        "100%",
        "a%2Fb",
        "a%zz",
        "a?b=c&d",
        "a#b",
        "a;b",
        "a+b",
        "$1 $uri",
        "a b",
        " a  b ",
        "é",
        "書/📚",
        "كتاب",
    ),
]


def caller(origin, **headers):
    return httpx.Client(base_url=origin, headers=headers, timeout=60, trust_env=False)


def test_without_an_api_key_nginx_opens_nothing_and_is_limited(tmp_path):
    with (
        serving(tmp_path, api_key=None, address_rate_limit=2) as api,
        nginx(f"location / {{ proxy_pass {address(api)}; }}") as origin,
        caller(origin) as outsider,
    ):
        assert [outsider.delete("/v1/users/u0").status_code for _ in range(3)] == [401, 401, 429]
        assert outsider.get("/v1/users/u0", headers=bearer(ADMIN_KEY)).json()["ratings"]


def test_under_a_prefix_every_location_leads_to_its_job(tmp_path):
    with (
        serving(tmp_path) as api,
        nginx(documented_location(address(api))) as origin,
        caller(f"{origin}/foretaste", **bearer(ADMIN_KEY)) as admin,
    ):

        def follow(reply):
            job = admin.get(urljoin(str(reply.url), reply.headers["Location"])).raise_for_status().json()
            assert job["id"] == reply.json()["id"]
            return job

        options = {"kind": "items", "name": "items.csv", "dry_run": True}
        upload = admin.post("/v1/admin/imports", params=options, content="item,title\na,A\n")
        with working(tmp_path):
            wait_until(lambda: follow(upload)["status"] == "succeeded")
        follow(admin.post(f"/v1/admin/imports/{upload.json()['id']}/confirm"))
        follow(admin.post("/v1/admin/retrain"))


@pytest.mark.parametrize("proxy", ["nginx", "caddy"])
def test_the_documented_proxies_pass_on_ids_and_queries_as_they_were_sent(tmp_path, proxy):
    with serving(tmp_path) as api:
        if proxy == "nginx":
            started, prefix = nginx(documented_location(address(api))), "/foretaste"
        else:
            started, prefix = documented_caddy(address(api)), ""
        with started as origin, caller(origin + prefix, **bearer(ADMIN_KEY)) as shop:
            paths = {item: f"/v1/items/{quote(item, safe='')}" for item in IDS}
            written = [shop.put(path, json={"title": item}) for item, path in paths.items()]
            assert [each.json()["item"] if each.is_success else each.status_code for each in written] == IDS
            for item, path in paths.items():
                assert shop.get(f"{path}?").json()["title"] == item
                event = {"user": item, "item": item, "type": "view"}
                api.post("/v1/events", json={"events": [event]}).raise_for_status()
                [found] = shop.get("/v1/events", params={"user": item}).json()["events"]
                assert found["item"] == item


def test_the_documented_nginx_leaves_the_rest_of_the_site_and_its_rules_alone(tmp_path):
    site = "location / { return 200 shop; } location /foretaste/v1/admin/ { return 403; }"
    with (
        serving(tmp_path) as api,
        nginx(documented_location(address(api)) + site) as origin,
        caller(origin, **bearer(ADMIN_KEY)) as visitor,
    ):
        assert [visitor.get(path).text for path in ("/v1/items", "/foretaste-blog/")] == ["shop"] * 2
        for path in ("/foretaste/v1/admin/jobs", "/foretaste/v1/%61dmin/jobs", "/foretaste/v1%2Fadmin/jobs"):
            assert visitor.get(path).status_code == 403
        assert visitor.get("/foretaste/v1/items/..%2F..%2F..%2F..%2Fa").status_code == 400


def test_a_prefix_that_is_no_path_is_ignored(admin, trained):
    for prefix in ("", "/", "//shop.example", "/\\shop.example", "http://shop.example", "/a?b"):
        reply = admin.post("/v1/admin/retrain", headers={"X-Forwarded-Prefix": prefix})
        assert reply.headers["Location"] == f"/v1/admin/jobs/{reply.json()['id']}"
