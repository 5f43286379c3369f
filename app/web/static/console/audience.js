// Who most wants an item. The server keeps the answer with its job, so it outlasts leaving the page.

import { h } from "../widget/dom.js";
import { download, get, send } from "./api.js";
import { ago, count, counted, exactPercent } from "./format.js";
import { itemScreenAddress } from "./item-lines.js";
import { follow, isOpen, meter, outcome, timing, whyNoAudience } from "./jobs.js";
import { numberInput, numberOf } from "./numbers.js";
import { action, field, fill, form, idText, linkButton, muted, panel, problem, submit, table, toast } from "./parts.js";
import { ITEMS } from "./picker-sources.js";

const [USUAL, MOST_USERS] = [200, 1_000_000];
const SHOWN = 20;
const JOBS_SEARCHED = 200;

export function audienceTitle({ items: [first, ...others] }) {
  const name = h("bdi", {}, ITEMS.label(first));
  return h("span", {}, "Audience of ", ...(others.length ? [name, ` and ${counted(others.length, "other item")}`] : [h("a", { href: itemScreenAddress(first) }, name)]));
}

/** For a job that has succeeded. */
export function audienceButton({ id, audience: { items } }, attributes) {
  return action("Download CSV", () => download(`admin/audiences/${id}/file`, items.length > 1 ? "audience.csv" : `audience-${items[0]}.csv`), attributes);
}

/** It opens with the item's latest audience, if there is one. */
export async function audiencePanel(item, signal) {
  const { jobs } = await get(`admin/jobs?kind=audience&n=${JOBS_SEARCHED}`);
  const own = jobs.filter(({ audience: { items } }) => items.length === 1 && items[0] === item);
  const size = numberInput(USUAL, { min: 1, max: MOST_USERS, isWhole: true });
  const [notice, result] = [h("div"), h("div", { class: "stack" })];
  const asking = form({ class: "inline" }, start, notice, field("How many users", size), submit("Find the audience"));

  async function start() {
    try {
      show(await send("POST", "admin/audiences", { items: [item], n: numberOf(size) }));
    } catch (failure) {
      if (![409, 422].includes(failure.status)) throw failure;
      const training = failure.detail.includes("needs a model") && linkButton("Go to training", "#models");
      fill(notice, problem(whyNoAudience(failure.detail), training));
    }
  }

  /** One that is cancelled or fails does not hide the last that was found. */
  async function show(job) {
    try {
      if (isOpen(job)) {
        job = await wait(job);
        if (!job) return;
        if (job.status === "succeeded") toast(outcome(job));
      }
      if (job.status === "succeeded") found = job;
      const setback = job !== found && (job.error ? problem(outcome(job), h("small", {}, timing(job, ago))) : muted("The latest search was cancelled."));
      draw(false, setback, ...(found ? await members(found) : []));
    } catch (failure) {
      draw(false, problem(failure, action("Try again", () => show(job))));
    }
  }

  function wait(job) {
    const progress = meter("Finding the audience");
    // A job that has ended meanwhile cannot be cancelled, and its end is about to be shown.
    const cancel = () => send("POST", `admin/jobs/${job.id}/cancel`).catch((failure) => failure.status === 409 || Promise.reject(failure));
    draw(true, muted("You can leave this page. The audience will be here, and in the latest jobs under Models."), progress.element, action("Cancel", cancel));
    return follow(job, progress, signal);
  }

  function draw(isBusy, ...elements) {
    const hadFocus = element.contains(document.activeElement);
    asking.hidden = isBusy;
    fill(result, ...elements);
    if (hadFocus) element.querySelector("h2").focus({ preventScroll: true });
  }

  let found = own.find(({ status }) => status === "succeeded");
  const element = panel("Audience", muted("The users who most want this item, such as for an e-mail about it. Those who have already rated, viewed or bought it are left out."), asking, notice, result);
  if (own.length) show(own[0]);
  return element;
}

async function members(job) {
  const { users, next_offset: next } = await get(`admin/audiences/${job.id}?n=${SHOWN}`);
  const cells = ({ user, position, score }) => [count(position), h("a", { href: `#users/${encodeURIComponent(user)}` }, idText(user)), exactPercent(score)];
  const said = h("p", {}, outcome(job), " ", h("span", { class: "muted" }, `${timing(job, ago)}.`));
  if (!users.length) return [said, job.audience.users && muted("None of them is stored any longer.")];
  return [
    said,
    audienceButton(job, { class: "primary" }),
    h("div", { class: "narrow" }, table("The audience", ["Position", "User", "Score"], users.map(cells))),
    h("small", {}, next !== null && `These are the first ${SHOWN}, and the file has them all. `, "A score is the share of that user's attention that the item is expected to get."),
  ];
}
