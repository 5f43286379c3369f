// The style sheets. Constructed ones are the one kind that needs nothing from a host's `style-src`.

const NAMES = ["../tokens.css", "theme.css", "layout.css", "controls.css", "item.css", "choices.css"];

let loaded = null;

async function fetchSheet(name) {
  const reply = await fetch(new URL(name, import.meta.url));
  if (!reply.ok) throw new Error(`${reply.url} gave status ${reply.status}.`);
  return new CSSStyleSheet().replace(await reply.text());
}

/** Only success is remembered, so a call after a failure tries again. */
export async function loadSheets() {
  return (loaded ??= await Promise.all(NAMES.map(fetchSheet)));
}
