// Who is signed in, and what their role may do.
// The server enforces the roles. Screens ask `atLeast`, so that they offer nothing that it would refuse.

const RANKS = ["viewer", "marketer", "owner"];

export const ROLES = {
  viewer: { label: "Viewer", about: "Reads items, placements, reports and metrics. Changes nothing, and sees nothing about a real person." },
  marketer: { label: "Marketer", about: "Reads items and reports, and edits placements and synonyms. Sees nothing about a real person." },
  owner: { label: "Owner", about: "May do everything, including imports, training, keys and looking up users." },
  server: { label: "Server", about: "For your site's own code: asks for lists and sends data. It does not open the console." },
};

let me = null;

/** `{id, name, role}` of the key in use, or null while that is not known. */
export const signedIn = () => me;
export const setSignedIn = (who) => (me = who);

/** Each of `RANKS` may do all that those before it may. */
export const atLeast = (role) => RANKS.indexOf(me?.role) >= RANKS.indexOf(role);

export const roleLabel = (role) => ROLES[role]?.label ?? role;
