// The style sheets. Constructed ones are the one kind that needs nothing from a host's `style-src`.

const loaded = new Map();

async function fetchSheet(name) {
  if (loaded.has(name)) return loaded.get(name);
  const reply = await fetch(new URL(name, import.meta.url));
  if (!reply.ok) throw new Error(`${reply.url} gave status ${reply.status}.`);
  return loaded.set(name, await new CSSStyleSheet().replace(await reply.text())).get(name);
}

/** Only success is remembered, so a call after a failure tries again. */
export function loadSheets(...names) {
  return Promise.all(names.map(fetchSheet));
}
