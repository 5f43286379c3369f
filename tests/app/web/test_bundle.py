"""The one script that a site's page loads."""

import pytest

from app.web.bundle import bundle


def test_the_script_is_compressed_and_not_sent_again(client):
    packed = client.get("/embed/v1.js")
    plain = client.get("/embed/v1.js", headers={"Accept-Encoding": "identity"})
    assert (packed.headers["Content-Encoding"], packed.text) == ("gzip", plain.text)
    assert "Content-Encoding" not in plain.headers
    for tag, status in ((packed.headers["ETag"], 304), ('"older"', 200)):
        assert client.get("/embed/v1.js", headers={"If-None-Match": tag}).status_code == status


@pytest.mark.parametrize(
    "line",
    ['import { a as b } from "./a.js";', "export default 1;", "export let a;", "const a = import.meta.url;"],
)
def test_a_form_that_cannot_be_joined_is_refused(tmp_path, line):
    (tmp_path / "entry.js").write_text(f"{line}\n")
    with pytest.raises(ValueError, match=r"entry\.js cannot be bundled"):
        bundle(tmp_path / "entry.js")
