// The page of an annotator or a judge. Each answer names the version that it replaces, and the server refuses a stale one.
import { answerList } from "./answer-list.js";
import { buttons, byId, lineOf, standingOf, tagOf } from "./labels.js";
import { adoptStranded, draftKey, newVersion, post, shelf, stranded, waiting } from "./outbox.js";

const RETRY_MS = 2000;
const PATIENCE_MS = 5000;
const DOUBLE_TAP_MS = 450;
const FEW = 5;

const judge = document.querySelector("main").dataset.judge ?? null;
const addressWith = (query) => `${location.pathname}${location.search ? `${location.search}&` : "?"}${query}`;

let trail = []; // what is answered, the latest last
let left = [];
let revisited = null; // an item of the trail that is shown instead of the next
let undoable = []; // one's own changes, the latest last
let overtaken = null;
let counts = null;
let shown = null;
let shownAt = 0;
let changes = 0;
let isFresh = false;
let isCatchingUp = false;
let isEnded = false;
let isResting = false;
let sending = null;

const current = () => (isEnded ? null : (revisited ?? left[0]));

function show() {
  const item = current();
  byId("work").hidden = !item;
  byId("ended").hidden = !isEnded;
  byId("keep-open").hidden = shelf.isLasting;
  byId("waiting").textContent = byId("lost").textContent = waiting().length;
  byId("stranded").hidden = isEnded || !stranded().length;
  byId("stranded-count").textContent = stranded().length;
  showControls(item);
  if (!counts) return;
  byId("finished").hidden = isEnded || Boolean(item) || counts.done < counts.total || waiting().length > 0;
  byId("count").textContent = `${counts.done} / ${counts.total}`;
  byId("progress").value = counts.done / (counts.total || 1);
  if (item) showItem(item);
  shown = item?.tweet;
}

function showControls(item) {
  for (const button of buttons) {
    button.disabled = !item || isResting;
    button.ariaPressed = String(item?.label === button.dataset.label);
  }
  byId("note").disabled = !item;
  byId("back").disabled = isEnded || !trail.length || (revisited === trail[0] && trail.length >= counts.done);
  byId("forward").disabled = isEnded || !revisited;
  byId("undo").disabled = isEnded || !undoable.length;
  const last = undoable.at(-1)?.item;
  byId("last").classList.toggle("unseen", !last || isEnded);
  byId("last-answer").replaceChildren(...(last ? [tagOf(last.label), ` ${last.text.slice(0, 100)}`] : []));
}

function showItem(item) {
  byId("standing").replaceChildren(...standingOf(item));
  byId("votes").replaceChildren(...item.votes.map(([who, label, note]) => lineOf(tagOf(label), ` ${who}`, note ? `: ${note}` : "")));
  byId("earlier").hidden = !item.earlier.some(Boolean);
  byId("earlier-labels").replaceChildren(...item.earlier.filter(Boolean).map(tagOf));
  if (item.tweet === shown) return;
  shownAt = performance.now();
  byId("text").textContent = item.text;
  byId("parent").textContent = item.context;
  byId("context").hidden = !item.context;
  byId("note").value = shelf.get(draftKey(item)) ?? item.note ?? "";
  window.scrollTo(0, 0);
}

function write(item, label, seconds = null) {
  const version = newVersion();
  const note = shelf.get(draftKey(item)) ?? item.note;
  post({ tweet: item.tweet, label, note, seconds, seen: [item.version], version, wasDone: Boolean(item.label) });
  shelf.remove(draftKey(item));
  counts.done += Boolean(label) - Boolean(item.label);
  Object.assign(item, { label, note, version, judge: label && judge });
  changes += 1;
  isFresh = false;
  byId("refused").hidden = byId("overtaken").hidden = true;
  byId("guidelines").open = false;
  file(item);
}

// Puts an item among the answered or the unanswered, as its label says.
function file(item) {
  const isOther = (other) => other.tweet !== item.tweet;
  left = item.label ? left.filter(isOther) : [item, ...left.filter(isOther)];
  const place = trail.findIndex((other) => !isOther(other));
  if (!item.label) trail = trail.filter(isOther);
  else if (place < 0) trail.push(item);
  else trail[place] = item;
  if (revisited?.tweet === item.tweet) revisited = item.label ? item : null;
}

function answer(label) {
  const item = current();
  if (!item) return;
  if (label !== item.label) {
    undoable.push({ item, before: item.label });
    item.earlier.push(item.label);
    write(item, label, (performance.now() - shownAt) / 1000);
  }
  revisited = null;
  send();
}

function undo() {
  if (isEnded || !undoable.length) return;
  const { item, before } = undoable.pop();
  item.earlier.push(item.label);
  write(item, before);
  revisited = before ? item : null;
  send();
}

function saveNote() {
  const item = current();
  if (item && shelf.get(draftKey(item)) !== null) write(item, item.label);
  send();
}

async function back() {
  if (revisited && revisited === trail[0]) {
    const known = new Set(trail.map((item) => item.tweet));
    const older = (await fetchAnswers({ skip: Math.max(trail.length - FEW, 0) }))?.items ?? [];
    trail.unshift(...older.filter((item) => !known.has(item.tweet)).reverse());
  }
  revisited = (revisited ? trail[trail.indexOf(revisited) - 1] : trail.at(-1)) ?? revisited;
  show();
}

function forward() {
  if (revisited) revisited = trail[trail.indexOf(revisited) + 1] ?? null;
  show();
}

// Takes the server's state of an item. What we knew of another version can be undone no more.
function adopt(item) {
  const known = [...trail, ...left].find((other) => other.tweet === item.tweet);
  if (known?.version === item.version) return known;
  undoable = undoable.filter((change) => change.item.tweet !== item.tweet);
  if (known && shown === item.tweet) shown = null;
  return item;
}

function open(listed) {
  const item = adopt(listed);
  file(item);
  revisited = item.label ? item : null;
  show();
}

async function call(address, options) {
  const warning = setTimeout(() => (byId("unsaved").hidden = false), PATIENCE_MS);
  try {
    const response = await fetch(address, { ...options, signal: AbortSignal.timeout(6 * PATIENCE_MS) });
    if (response.status === 403) end();
    if (!response.ok && !(options && [400, 409].includes(response.status))) throw new Error(response.statusText);
    return response;
  } finally {
    clearTimeout(warning);
  }
}

// The count goes back to what is saved.
function end() {
  if (!isEnded && counts) {
    for (const key of waiting()) {
      const { label, wasDone } = JSON.parse(shelf.get(key));
      counts.done -= Boolean(label) - wasDone;
    }
  }
  isEnded = true;
}

function send() {
  show();
  sending ??= sendAll().finally(() => {
    sending = null;
    show();
  });
  return sending;
}

async function sendAll() {
  try {
    while (!isEnded && (waiting().length || (!isFresh && (left.length < FEW || isCatchingUp)))) {
      await (waiting().length ? sendOne(waiting()[0]) : fetchMore());
      byId("unsaved").hidden = true;
      show();
    }
  } catch {
    byId("unsaved").hidden = isEnded;
    if (!isEnded) setTimeout(send, RETRY_MS);
  }
}

async function sendOne(key) {
  const body = shelf.get(key);
  const response = await call(location.href, { method: "POST", headers: { "Content-Type": "application/json" }, body });
  const [standing] = response.status === 409 ? (await response.json()).items : [];
  const wasOurs = shelf.get(key) !== null; // another tab may have sent it, and a later one too
  shelf.remove(key);
  if (response.ok || !wasOurs) return;
  const { tweet } = JSON.parse(body);
  if (standing) {
    overtaken = adopt(standing);
    file(overtaken);
    byId("overtaken-by").replaceChildren(...standingOf(overtaken), ` ${overtaken.text.slice(0, 60)}`);
  } else {
    trail = trail.filter((item) => item.tweet !== tweet);
    undoable = undoable.filter((change) => change.item.tweet !== tweet);
    if (revisited?.tweet === tweet) revisited = null;
  }
  byId(standing ? "overtaken" : "refused").hidden = false;
  mustCatchUp();
}

function mustCatchUp() {
  isFresh = false;
  isCatchingUp = true;
}

async function fetchMore() {
  const asOf = changes;
  const state = await (await call(addressWith("items"))).json();
  if (asOf !== changes) return; // it does not know the latest answer
  const items = state.items.map(adopt);
  const done = items.filter((item) => item.label);
  const reading = left[0]?.tweet;
  items.forEach(file);
  left = items.filter((item) => !item.label).sort((a, b) => (b.tweet === reading) - (a.tweet === reading));
  if (!counts) {
    const own = done.filter((item) => item.judge === judge);
    undoable = own.map((item) => ({ item, before: item.earlier.at(-1) ?? null }));
    byId("guidelines").open = !own.length;
  }
  counts = { done: state.done, total: state.total };
  isFresh = true;
  isCatchingUp = false;
}

async function fetchAnswers(query) {
  await send();
  if (waiting().length) return null; // the server's list would lack them
  try {
    return await (await call(addressWith(`answers&${new URLSearchParams(query)}`))).json();
  } catch {
    mustCatchUp();
    send();
    return null;
  }
}

function tap(button) {
  button.blur(); // or Space would press it again
  isResting = true;
  setTimeout(() => {
    isResting = false;
    show();
  }, DOUBLE_TAP_MS);
  answer(button.dataset.label);
}

function speak(language) {
  document.documentElement.lang = language;
  shelf.set("language", language);
  for (const option of byId("filter").options) option.textContent = option.dataset[language];
}

function catchUp() {
  if (document.hidden) return;
  mustCatchUp();
  send();
}

const openList = answerList(fetchAnswers, open);
const commands = { z: undo, l: openList, c: () => byId("note").focus(), arrowleft: back, arrowright: forward };

document.addEventListener("keydown", (event) => {
  if (event.target === byId("note")) {
    if (event.key === "Enter" || event.key === "Escape") byId("note").blur();
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || byId("list").open) return;
  const key = event.code.replace(/^(Key|Digit|Numpad)/, "").toLowerCase(); // by place, so any layout works
  const button = buttons.find((candidate) => [...candidate.dataset.keys].includes(key));
  if (button) answer(button.dataset.label);
  else if (key in commands) commands[key]();
  else return;
  event.preventDefault();
});

const clicks = {
  undo,
  back,
  forward,
  "open-list": openList,
  adopt: () => {
    adoptStranded();
    catchUp();
  },
  look: () => open(overtaken),
  language: () => speak(document.documentElement.lang === "ru" ? "en" : "ru"),
};
for (const [id, action] of Object.entries(clicks)) {
  byId(id).addEventListener("click", (event) => {
    if (event.detail) byId(id).blur();
    action();
  });
}
for (const button of buttons) button.addEventListener("click", () => tap(button));
byId("note").addEventListener("input", () => shelf.set(draftKey(current()), byId("note").value));
byId("note").addEventListener("change", saveNote);
document.addEventListener("visibilitychange", catchUp);
window.addEventListener("focus", catchUp);
window.addEventListener("beforeunload", (event) => !isEnded && waiting().length && event.preventDefault());

speak(shelf.get("language") ?? (navigator.languages.some((tag) => tag.startsWith("ru")) ? "ru" : "en"));
send();
