// Feeds: catalogues at an address, which a worker fetches and mirrors every so often.

import { h } from "../widget/dom.js";
import { get, now, send } from "./api.js";
import { ask, askFirst, unlessLeft } from "./dialog.js";
import { ago, count, intervalInWords, listed, percent, quoted, relative } from "./format.js";
import { outcome } from "./jobs.js";
import { action, badge, field, muted, row, toast } from "./parts.js";
import { optionFields, suggest } from "./upload-options.js";
import { forceButton, isHeldBack, skippedRows } from "./upload-results.js";
import { region, watch } from "./watching.js";

const NAME = /^[A-Za-z0-9][\w.-]{0,63}$/;
const SECONDS = { s: 1, m: 60, h: 3_600, d: 86_400 };
const NAMED_TROUBLES = 3;
const STATUSES = {
  waiting: ["No run has ended yet"],
  succeeded: ["Working", "good"],
  failed: ["Failed", "bad"],
  held_back: ["Held back", "bad"],
};
const ABOUT =
  "A feed is a file of your products at an address, such as a Google Merchant feed. A worker fetches it regularly, " +
  "adds and updates its items, and hides those that it no longer lists. A file that seems to be incomplete is held back for you to confirm.";

const pathOf = (name) => `admin/feeds/${encodeURIComponent(name)}`;

export const readFeeds = async () => (await get("admin/feeds")).feeds;

/** For the overview: the `names` of the feeds whose last run failed or was held back, and `sentences` that say so. */
export function feedTroubles(feeds) {
  const troubled = feeds.filter(({ last_job }) => last_job?.error);
  const names = troubled.map(({ name }) => name);
  const sentence = ({ name, last_job }) =>
    h("span", {}, `The last run of the feed ${quoted(name)} `, ...(isHeldBack(last_job) ? ["was held back, as its file may be incomplete. It changed nothing."] : ["failed. ", outcome(last_job)]));
  const summary = `The last runs of ${count(names.length)} feeds failed or were held back: ${listed(names.map(quoted))}.`;
  return { names, sentences: names.length > NAMED_TROUBLES ? [summary] : troubled.map(sentence) };
}

export async function feedsScreen({ signal }) {
  const list = region();
  function draw(feeds) {
    const content = h("div", { class: "stack" }, ...feeds.map((feed) => feedPanel(feed, update)), !feeds.length && muted("There are no feeds yet."));
    // The jobs' ids are in the key, since a button must act on the latest job even if the text is unchanged.
    list.showBuilt(`${feeds.map(({ last_job }) => last_job?.id)}${content.outerHTML}`, () => content);
  }
  // A failure is left for `watch` to report.
  const update = () => readFeeds().then(draw, () => {});
  const add = action("Add a feed", () => editFeed(null, update), { class: "primary" });
  return [muted(ABOUT), add, await watch(readFeeds, draw, signal), list.element];
}

function feedPanel(feed, update) {
  const { name, url, every, status, last_job: last, running_job: running, succeeded_at, next_at } = feed;
  const control = (verb, work) => action(verb, work, { class: "small", "aria-label": `${verb}: ${name}` });
  // A new run drops the file that was held back.
  const canConfirm = isHeldBack(last) && !running && new Date(next_at) > now();

  async function run() {
    await send("POST", `${pathOf(name)}/run`);
    toast(`A run of ${quoted(name)} is queued or under way.`);
    await update();
  }
  async function edit() {
    const current = await unlessLeft(get(pathOf(name)));
    if (current) await editFeed(current, update);
  }
  async function remove() {
    const consequence = "It is no longer fetched. Its items stay as they are.";
    if (await askFirst(`Delete the feed ${quoted(name)}?`, consequence, "Delete", () => send("DELETE", pathOf(name)))) toast(`The feed ${quoted(name)} is deleted.`);
    await update();
  }

  const interval = intervalInWords(parseInt(every) * SECONDS[every.at(-1)]);
  return h(
    "section",
    { class: "panel" },
    h("div", { class: "row apart" }, h("h2", {}, name), badge(...STATUSES[status])),
    h("div", { class: "stack tight" }, h("code", {}, url), muted(`Fetched every ${interval}. ${nextRun(feed)}`)),
    last &&
      h(
        "div",
        { class: last.error ? "notice bad" : "stack tight" },
        h("p", {}, `The last run ended ${ago(last.finished_at)}. `, outcome(last)),
        canConfirm && forceButton(last, update),
      ),
    last?.error && muted(succeeded_at ? `The last good run was ${ago(succeeded_at)}.` : "No run has succeeded yet."),
    row(control("Run now", run), control("Edit", edit), control("Delete", remove), last?.summary && skippedRows(last, { class: "small" })),
  );
}

function nextRun({ running_job, next_at }) {
  if (running_job?.status === "running") return `A run is under way, and ${percent(running_job.progress)} done.`;
  return running_job || new Date(next_at) <= now() ? "A run is waiting for a worker." : `The next run is ${relative(next_at)}.`;
}

/** Without a `feed`, adds one. Options that were not touched are sent back as they came. */
async function editFeed(feed, update) {
  const input = (value) => h("input", { value, required: true, autocapitalize: "off", spellcheck: "false" });
  const [name, url, every] = [feed?.name, feed?.url, feed?.every ?? "1h"].map(input);
  const options = optionFields("items", feed?.options, ["mirror", "source"]);
  const advised = feed?.status === "failed" ? feed.last_job.error.flags : [];
  options.pointAt(advised);
  const credentials = feed?.url.includes("***")
    ? "*** stands for what may be secret. Leave the address as it is to keep that, or write all of it out again."
    : "It may hold credentials, as in https://user:password@shop.example/feed.xml.";
  const content = [
    !feed && field("Name", name, "Such as shop. It cannot be changed later."),
    field("Address", url, credentials),
    field("Fetch every", every, "Such as 30m, 6h or 1d, and at most 28d."),
    h("details", { open: advised.length > 0 }, h("summary", {}, "Options for reading the file"), options.grid),
    muted("Once it is saved, a worker fetches the file and imports it, with no preview."),
  ];
  suggest(every, ["15m", "1h", "6h", "1d"]);

  async function save() {
    const own = name.value.trim();
    if (!NAME.test(own)) throw "A name has up to 64 letters from A to Z, digits, dots, hyphens and underscores, and begins with a letter or a digit.";
    // A PUT would replace a feed of that name without asking.
    if (!feed && (await readFeeds()).some((each) => each.name === own)) throw `There is already a feed called ${quoted(own)}.`;
    await send("PUT", pathOf(own), { ...feed?.options, ...options.changes(), url: url.value, every: every.value });
    toast(`The feed ${quoted(own)} is saved.`);
  }
  await ask({ title: feed ? `Edit the feed ${quoted(feed.name)}` : "Add a feed", content, verb: "Save", work: save });
  await update();
}
