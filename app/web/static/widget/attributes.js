// Reads the element's attributes as a site's owner would type them.

/** `ownServer` is where the script came from. */
export function serverOf(host, ownServer) {
  return host.getAttribute("server")?.trim() || ownServer;
}

/** Whether `server` adds a path, such as /v1, to Foretaste's address. Its refusals do not say so. */
export function hasStrayPath(host, ownServer) {
  const server = serverOf(host, ownServer).replace(/\/*$/, "/");
  return server !== ownServer && server.startsWith(ownServer);
}

/** {id, token}, either of which may still be empty, or null if the widget is to start its own questionnaire. */
export function accessOf(host) {
  const [id, token] = ["questionnaire", "token"].map((name) => host.getAttribute(name)?.trim() ?? null);
  return id === null && token === null ? null : { id, token };
}

/** The body that starts a questionnaire. The server judges its values. */
export function optionsOf(host) {
  const number = (name) => (host.getAttribute(name)?.trim() ? Number(host.getAttribute(name)) : undefined);
  return {
    max_questions: number("max-questions"),
    categories: listOf(host, "categories"),
    steps: listOf(host, "steps")?.map((step) => step.toLowerCase()),
    interests: listOf(host, "interests"),
    max_screens: number("max-screens"),
    variety: number("variety"),
  };
}

export function listOf(host, name) {
  const values = (host.getAttribute(name) ?? "").split("|").map((value) => value.trim()).filter(Boolean);
  return values.length ? values : undefined;
}
