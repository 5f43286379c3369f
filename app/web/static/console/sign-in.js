// Asks for a key, and says what is wrong with one that the server refuses.

import { h } from "../widget/dom.js";
import { keepKey, request } from "./api.js";
import { field, form, problem, submit } from "./parts.js";
import { setSignedIn } from "./roles.js";

const UNKNOWN = "The server does not accept that key. Check it for missing characters. It may also have expired or been removed.";
const REFUSALS = {
  401: UNKNOWN,
  403: "That key is for a program, and does not open the console. It needs the key of an owner, a marketer or a viewer.",
};

export function signInForm(enter, message) {
  const input = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const notice = h("div", {}, message && problem(message));

  async function signIn() {
    const key = input.value.trim();
    try {
      if (!/^[ -~]+$/.test(key)) throw UNKNOWN; // no header could carry it
      setSignedIn(await request("GET", "admin/me", { bearer: key }));
    } catch (failure) {
      input.select();
      throw REFUSALS[failure.status] ?? failure;
    }
    keepKey(key);
    enter();
  }

  return h(
    "section",
    { class: "panel sign-in" },
    h("h1", {}, "Sign in"),
    form({}, signIn, notice, field("Your key", input, "It stays in this tab until you sign out or close it."), notice, submit("Sign in")),
    h(
      "p",
      { class: "muted small" },
      "If you have no key or have lost it, ask an owner for one. To make an owner's key, run this on the server:",
      h("code", { class: "block" }, "foretaste keys add NAME --role owner"),
    ),
  );
}
