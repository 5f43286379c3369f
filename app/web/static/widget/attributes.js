// Reads the element's attributes as a site's owner would type them.

/** Without the spaces around it. Undefined if the attribute is absent. */
export function textOf(host, name) {
  return host.getAttribute(name)?.trim();
}

/** Undefined if the attribute is absent or empty. The server judges the value. */
export function numberOf(host, name) {
  return textOf(host, name) ? Number(textOf(host, name)) : undefined;
}

/** The `server` attribute, or else `ownServer`, which is where the script came from. */
export function serverOf(host, ownServer) {
  return textOf(host, "server") || ownServer;
}

/** Whether `server` adds a path, such as /v1, to Foretaste's address. Its refusals do not say so. */
export function hasStrayPath(host, ownServer) {
  const server = serverOf(host, ownServer).replace(/\/*$/, "/");
  return server !== ownServer && server.startsWith(ownServer);
}

/** {id, token}, either of which may still be empty, or null if the widget is to start its own questionnaire. */
export function accessOf(host) {
  const [id, token] = ["questionnaire", "token"].map((name) => textOf(host, name) ?? null);
  return id === null && token === null ? null : { id, token };
}

/** The body that starts a questionnaire. The server judges its values. */
export function optionsOf(host) {
  return {
    max_questions: numberOf(host, "max-questions"),
    categories: listOf(host, "categories"),
    steps: listOf(host, "steps")?.map((step) => step.toLowerCase()),
    interests: listOf(host, "interests"),
    max_screens: numberOf(host, "max-screens"),
    variety: numberOf(host, "variety"),
  };
}

export function listOf(host, name) {
  const values = (host.getAttribute(name) ?? "").split("|").map((value) => value.trim()).filter(Boolean);
  return values.length ? values : undefined;
}
