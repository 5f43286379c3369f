// The questionnaire's style sheets. Constructed ones are the one kind that needs nothing from a host's `style-src`.

const loading = new Map();

async function fetchSheet(name) {
  try {
    const reply = await fetch(new URL(name, import.meta.url));
    if (!reply.ok) throw new Error(`${reply.url} gave status ${reply.status}.`);
    return await new CSSStyleSheet().replace(await reply.text());
  } catch (error) {
    loading.delete(name);
    throw error;
  }
}

/** Each is fetched once for all of a page's widgets, but a call after a failure tries again. */
export function loadSheets(...names) {
  return Promise.all(names.map((name) => loading.get(name) ?? loading.set(name, fetchSheet(name)).get(name)));
}
