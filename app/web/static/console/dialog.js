// Modal dialogs, among them the one that guards unsaved edits. The browser holds the focus inside one, and gives it back afterwards.

import { button, h } from "../widget/dom.js";
import { form, newId, row } from "./parts.js";

/** Stays open, and says why, if `work` fails. Once closed, gives whether the work was done. */
export function ask({ title, content, verb, work, isDestructive = false }) {
  const id = newId();
  const notice = h("div");
  let attempt;
  const finish = async () => {
    await (attempt = work());
    dialog.close();
  };
  const buttons = row(
    h("button", { class: "primary" }, verb),
    button({ autofocus: isDestructive }, () => dialog.close(), "Cancel"),
  );
  const body = form({}, finish, notice, h("h2", { id }, title), ...content, notice, buttons);
  const dialog = h("dialog", { class: "panel", "aria-labelledby": id }, body);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      // A request that is on its way may still succeed after the dialog is closed.
      resolve(attempt?.then(() => true, () => false) ?? false);
    });
  });
}

export function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

/** Waits for what a dialog will show. Gives null if the screen was left meanwhile, so that none opens over another. */
export async function unlessLeft(pending) {
  const screen = document.querySelector("h1");
  const found = await pending;
  return screen.isConnected ? found : null;
}

export function askFirst(title, consequence, verb, work) {
  return ask({ title, content: [h("p", {}, consequence)], verb, work, isDestructive: true });
}

let guard;

export const hasEdits = () => Boolean(guard && !guard.signal.aborted && guard.isEdited());
export const dropGuard = () => (guard = null);

/** Until the screen's `signal` aborts, leaving it asks first if `isEdited()`. */
export function guardEdits(isEdited, signal) {
  if (!signal.aborted) guard = { isEdited, signal };
}

export const askToLeave = () => askFirst("Leave without saving?", "Your unsaved changes in the form will be lost.", "Leave", async () => dropGuard());

addEventListener("beforeunload", (event) => hasEdits() && event.preventDefault());
