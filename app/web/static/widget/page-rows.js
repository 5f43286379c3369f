// Asks for the lists of a page's tags: together where it can, and so that no two show the same product.

import { Failure } from "./failure.js";
import { call, resend, visitOf } from "./visitor.js";

const MOST_ROWS = 20;
// Within what a request without a key may hold, with room for a cart.
const MOST_EXCLUDED = 10_000;
const MOST_EXCLUDED_BYTES = 250_000;

/** The list and search tags on the page, in other elements' shadow trees too. */
export const lists = new Set();

const latest = new WeakMap(); // each tag's ask
let gathered = [];

/**
 * `row` is {placement, item, items, n}, and `visitor` promises {server, token}.
 * Promises the list, or null if the ask is withdrawn first.
 */
export function ask(tag, row, visitor) {
  withdraw(tag);
  const own = { tag, row };
  own.answered = new Promise((resolve, reject) => Object.assign(own, { resolve, reject }));
  own.isKnown = visitor.then((found) => (own.visitor = found), own.reject);
  latest.set(tag, own);
  if (gathered.push(own) === 1) setTimeout(sendGathered);
  return own.answered;
}

/** Cancels the tag's ask, so that other tags may show its items again. */
export function withdraw(tag) {
  latest.get(tag)?.resolve(null);
  latest.delete(tag);
}

const isLatest = (own) => latest.get(own.tag) === own;
const groupOf = ({ server, token }) => `${server.replace(/\/+$/, "")} ${token}`;
const asksOf = (name) => [...lists].map((tag) => latest.get(tag)).filter((own) => own?.group === name);

async function sendGathered() {
  const asks = gathered;
  gathered = [];
  await Promise.all(asks.map((own) => own.isKnown));
  const known = asks.filter((own) => own.visitor).sort((a, b) => compare(a.tag, b.tag));
  for (const name of new Set(known.map((own) => groupOf(own.visitor)))) {
    const earlier = asksOf(name);
    const group = known.filter((own) => groupOf(own.visitor) === name);
    for (const own of group) own.group = name;
    // What is under way must be known before it can be left out.
    Promise.allSettled(earlier.map((own) => own.answered)).then(() => send(group));
  }
}

async function send(group) {
  if (group.some(isLatest)) await resend(group[0].visitor);
  for (let start = 0; start < group.length; start += MOST_ROWS) {
    const asks = group.slice(start, start + MOST_ROWS).filter(isLatest);
    for (const own of asks.length > 1 ? await sendTogether(asks) : asks) await sendAlone(own);
  }
}

/** Gives those that must ask alone, since only then is a tag told what is wrong with it. */
async function sendTogether(asks) {
  try {
    const { rows } = await post(asks[0], "pages", { placements: asks.map((own) => own.row) });
    for (const [index, own] of asks.entries()) {
      const { error } = rows[index];
      if (error) own.reject(new Failure(error.status, error.code, error.detail));
      else answer(own, rows[index]);
    }
    return [];
  } catch (failure) {
    if (failure.isBadInput || (failure.isDenial && failure.status !== 401)) return asks;
    for (const own of asks) own.reject(failure);
    return [];
  }
}

async function sendAlone(own) {
  const { placement, ...body } = own.row;
  try {
    if (isLatest(own)) answer(own, await post(own, `placements/${encodeURIComponent(placement)}`, body));
  } catch (failure) {
    own.reject(failure);
  }
}

/** Sends a request that leaves out what the visitor's other rows show, and their `item` or `items`. */
function post({ visitor, group }, path, body) {
  const others = asksOf(group).filter((own) => own.list);
  const shown = others.flatMap((own) => own.list.items);
  const ids = [...shown.map(({ item }) => item), ...others.flatMap(({ row }) => row.items ?? row.item ?? [])];
  return call(visitor, "POST", path, { ...body, exclude_products: withinLimits(ids), visit: visitOf(visitor) });
}

function answer(own, list) {
  own.list = list;
  own.resolve(list);
}

function withinLimits(ids) {
  let bytes = 0;
  const encoder = new TextEncoder();
  const fits = (id) => (bytes += encoder.encode(JSON.stringify(id)).length + 1) <= MOST_EXCLUDED_BYTES;
  return ids.length ? [...new Set(ids)].slice(0, MOST_EXCLUDED).filter(fits) : undefined;
}

/** By the order of the document, where a tag in a shadow tree has its host's place. */
function compare(first, second) {
  const hostsOf = (node) => (node instanceof Element ? [...hostsOf(node.getRootNode().host), node] : []);
  const [a, b] = [first, second].map(hostsOf);
  const depth = a.findIndex((node, index) => node !== b[index]);
  if (!b[depth]) return 0;
  return a[depth].compareDocumentPosition(b[depth]) & Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 1;
}
