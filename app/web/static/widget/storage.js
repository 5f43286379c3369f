// What outlasts a reload, and what the site's other tabs are told. Browsers may forbid both.

export function recall(key) {
  try {
    return JSON.parse(sessionStorage.getItem(key));
  } catch {
    return null;
  }
}

export function remember(key, value) {
  try {
    if (value) sessionStorage.setItem(key, JSON.stringify(value));
    else sessionStorage.removeItem(key);
  } catch {}
}

export function forget(isMeant) {
  try {
    for (const key of Object.keys(sessionStorage).filter(isMeant)) sessionStorage.removeItem(key);
  } catch {}
}

/** Gives `tell(message)`, which calls `hear` everywhere else that the channel is open. */
export function channel(name, hear) {
  try {
    const tabs = new BroadcastChannel(`foretaste ${name}`);
    tabs.onmessage = ({ data }) => hear(data);
    return (message) => tabs.postMessage(message);
  } catch {
    return () => {};
  }
}
