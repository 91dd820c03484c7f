// The labels' buttons, and labels as they are shown in a line of text.

export const byId = (id) => document.getElementById(id);
export const buttons = [...document.querySelectorAll("[data-label]")];

export function tagOf(label) {
  const button = buttons.find((candidate) => candidate.dataset.label === label);
  const tag = document.createElement("span");
  tag.className = "tag";
  tag.dataset.is = label ?? "";
  if (button?.dataset.tone) tag.dataset.tone = button.dataset.tone;
  tag.append(button?.firstChild.cloneNode(true) ?? label ?? "—");
  return tag;
}

// An item's label, with the judge if it is a ruling.
export const standingOf = (item) => (item.label ? [tagOf(item.label), item.judge ? ` ${item.judge}` : ""] : []);

export function lineOf(...parts) {
  const line = document.createElement("li");
  line.append(...parts);
  return line;
}
