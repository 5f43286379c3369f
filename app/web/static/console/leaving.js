// Asking before a screen with unsaved changes is left.

import { askFirst } from "./dialog.js";

let guard;

export const hasEdits = () => Boolean(guard && !guard.signal.aborted && guard.isEdited());
export const dropGuard = () => (guard = null);

/** Until the screen's `signal` aborts. */
export function guardEdits(isEdited, signal) {
  if (!signal.aborted) guard = { isEdited, signal };
}

export const askToLeave = () => askFirst("Leave without saving?", "Your unsaved changes in the form will be lost.", "Leave", async () => dropGuard());

addEventListener("beforeunload", (event) => hasEdits() && event.preventDefault());
