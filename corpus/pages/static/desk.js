// An answer goes into an outbox in the browser's storage first, and leaves it only when the server has it.
"use strict";

const KEYS = { KeyP: 0, KeyN: 1, KeyU: 2, KeyM: 3, KeyS: 4, Digit1: 0, Digit2: 1, Digit3: 2, Digit4: 3, Digit5: 4 };
const RETRY_MS = 2000;
const PATIENCE_MS = 5000;
const FEW = 5;

const byId = (id) => document.getElementById(id);
const buttons = [...document.querySelectorAll("[data-label]")];
const prefix = `outbox ${document.querySelector("main").dataset.outbox} `;
const itemsAddress = `${location.pathname}${location.search ? `${location.search}&` : "?"}items`;

let done = [];
let left = [];
let counts = null;
let shown = null;
let shownAt = 0;
let changes = 0;
let isSending = false;

// One entry a tweet, so that two tabs never overwrite each other's answers.
const unsent = () => Object.keys(localStorage).filter((key) => key.startsWith(prefix));

function show() {
  const item = left[0];
  byId("work").hidden = !item;
  byId("note").disabled = !item;
  byId("undo").disabled = !done.length;
  byId("waiting").textContent = unsent().length;
  if (!counts) return;
  byId("finished").hidden = Boolean(item) || counts.done < counts.total || unsent().length > 0;
  byId("count").textContent = `${counts.done} / ${counts.total}`;
  byId("progress").value = counts.done / (counts.total || 1);
  if (!item || item.tweet === shown) {
    shown = item?.tweet;
    return;
  }
  [shown, shownAt] = [item.tweet, performance.now()];
  byId("text").textContent = item.text;
  byId("parent").textContent = item.context;
  byId("context").hidden = !item.context;
  byId("note").value = item.note ?? "";
  byId("votes").replaceChildren(...item.votes.map(voteLine));
}

function voteLine([who, label, note]) {
  const line = document.createElement("li");
  const tag = document.createElement("span");
  tag.className = "tag";
  tag.dataset.is = label;
  tag.append(buttons.find((button) => button.dataset.label === label)?.firstChild.cloneNode(true) ?? label);
  line.append(tag, ` ${who}${note ? `: ${note}` : ""}`);
  return line;
}

function keep(item, label, seconds) {
  localStorage.setItem(prefix + item.tweet, JSON.stringify({ tweet: item.tweet, label, note: item.note, seconds }));
  changes += 1;
  counts.done += label ? 1 : -1;
}

function answer(label) {
  if (!left.length) return;
  left[0].note = byId("note").value;
  keep(left[0], label, (performance.now() - shownAt) / 1000);
  done.push(left.shift());
  byId("refused").hidden = true;
  show();
  send();
}

function undo() {
  if (!done.length) return;
  keep(done.at(-1), null, null);
  left.unshift(done.pop());
  show();
  send();
}

async function call(address, options) {
  // A slow save is told, but not given up: sent twice, an old answer could overtake a newer one.
  const warning = setTimeout(() => (byId("unsaved").hidden = false), PATIENCE_MS);
  try {
    const response = await fetch(address, options);
    byId("ended").hidden = response.status !== 403;
    if (!response.ok && !(response.status === 400 && options)) throw new Error(response.statusText);
    return response;
  } finally {
    clearTimeout(warning);
  }
}

async function send() {
  if (isSending) return;
  isSending = true;
  try {
    while (unsent().length || (left.length < FEW && counts?.asOf !== changes)) {
      await (unsent().length ? sendOne(unsent()[0]) : fetchMore());
      byId("unsaved").hidden = true;
      show();
    }
  } catch {
    byId("unsaved").hidden = false;
    setTimeout(send, RETRY_MS);
  }
  isSending = false;
  show();
}

async function sendOne(key) {
  const body = localStorage.getItem(key);
  const response = await call(location.href, { method: "POST", headers: { "Content-Type": "application/json" }, body });
  if (!response.ok) byId("refused").hidden = false;
  if (localStorage.getItem(key) === body) localStorage.removeItem(key);
}

async function fetchMore() {
  const asOf = changes;
  const state = await (await call(itemsAddress)).json();
  if (asOf !== changes) return; // it does not know the latest answer
  if (!counts) {
    done = state.items.filter((item) => item.label);
    byId("guidelines").open = !state.done;
  }
  left = state.items.filter((item) => !item.label);
  counts = { done: state.done, total: state.total, asOf };
}

function speak(language) {
  document.documentElement.lang = language;
  localStorage.setItem("language", language);
}

document.addEventListener("keydown", (event) => {
  if (event.target === byId("note")) {
    if (event.key === "Enter" || event.key === "Escape") byId("note").blur();
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const code = event.code.replace("Numpad", "Digit"); // by place, so that the Russian layout works too
  if (code in KEYS) answer(buttons[KEYS[code]].dataset.label);
  else if (code === "KeyZ") undo();
  else if (code === "KeyC") byId("note").focus();
  else return;
  event.preventDefault();
});
for (const button of buttons) button.addEventListener("click", () => answer(button.dataset.label));
byId("undo").addEventListener("click", undo);
byId("language").addEventListener("click", () => speak(document.documentElement.lang === "ru" ? "en" : "ru"));
window.addEventListener("beforeunload", (event) => unsent().length && event.preventDefault());

speak(localStorage.getItem("language") ?? (navigator.languages.some((tag) => tag.startsWith("ru")) ? "ru" : "en"));
send();
