"""Placements, and a site's page that shows them."""

from tests.browser.support import address


def define(api, name="home", **definition):
    return api.put(f"/v1/admin/placements/{name}", json=definition).raise_for_status().json()


def definition(api, name="home"):
    return api.get(f"/v1/admin/placements/{name}").json()


def figures(api, name="home"):
    return api.get(f"/v1/admin/placements/{name}/report").json()["variants"]


def host(page, site, folder, api, tag):
    """With the strictest policy that the manual allows."""
    policy = f"default-src 'none'; script-src {address(api)}; connect-src {address(api)}"
    (folder / "left.html").write_text("<!doctype html><title>Elsewhere</title>")
    (folder / "index.html").write_text(
        f'<!doctype html><html lang="en"><meta http-equiv="Content-Security-Policy" content="{policy}">'
        f"<title>Shop</title><main><h1>Shop</h1>{tag}</main>"
    )
    page.goto(site)


def token_of(api, user="ada"):
    return api.post("/v1/visitor-tokens", json={"user": user}).json()["token"]


def tag_of(api, attributes="", token=None):
    token = token or token_of(api)
    return (
        f'<script src="{address(api)}/embed/v1.js" async></script>'
        f'<foretaste-recommendations placement="home" token="{token}" {attributes}>'
        "</foretaste-recommendations>"
    )
