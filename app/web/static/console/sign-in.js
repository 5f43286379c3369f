// Asks for the admin key, and says what is wrong with one that the server refuses.

import { h } from "../widget/dom.js";
import { keepKey, request } from "./api.js";
import { field, form, problem, submit } from "./parts.js";

const WRONG = "That is not the admin key. Check it for missing characters.";
const NOT_ADMIN = "That key does not open the console. It needs the admin key.";
const CLOSED =
  "This server has no admin key, so the console is closed. " +
  "Set FORETASTE_ADMIN_KEY to a secret of at least 32 characters, and restart Foretaste.";

const probe = (bearer) => request("GET", "admin/models", { bearer });

/** Only a request without any key is told that none is set. */
const isClosed = () => probe(null).then(() => false, (failure) => /closed until/.test(failure.detail));

async function whyRefused(key) {
  if (!/^[ -~]+$/.test(key)) return WRONG; // no header could carry it
  try {
    await probe(key);
    return null;
  } catch (failure) {
    if (![401, 403].includes(failure.status)) throw failure;
    if (await isClosed()) return CLOSED;
    return failure.status === 403 ? NOT_ADMIN : WRONG;
  }
}

export function signInForm(enter, message) {
  const input = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const notice = h("div", {}, message && problem(message));
  isClosed().then((closed) => closed && notice.replaceChildren(problem(CLOSED)));

  async function signIn() {
    const key = input.value.trim();
    const refusal = await whyRefused(key);
    if (refusal) {
      notice.replaceChildren(problem(refusal));
      return input.select();
    }
    keepKey(key);
    enter();
  }

  const hint = "The server's FORETASTE_ADMIN_KEY. The demo prints one when it starts.";
  return h(
    "section",
    { class: "panel sign-in" },
    h("h1", {}, "Sign in"),
    form({}, signIn, notice, field("Admin key", input, hint), notice, submit("Sign in")),
    h("p", { class: "muted small" }, "The key stays in this tab until you sign out or close it."),
  );
}
