// The list of one's own answers, from which any can be opened again.
import { byId, lineOf, standingOf } from "./labels.js";

export function answerList(fetchAnswers, open) {
  const [dialog, listed, filter] = ["list", "listed", "filter"].map(byId);
  let asked = 0;

  function entryOf(item) {
    const button = document.createElement("button");
    button.append(...standingOf(item), ` ${item.text.slice(0, 200)}`, item.note ? ` (${item.note})` : "");
    button.addEventListener("click", () => {
      dialog.close();
      open(item);
    });
    return lineOf(button);
  }

  async function load(skip) {
    const request = (asked += 1);
    const page = await fetchAnswers({ label: filter.value, skip });
    if (request !== asked) return;
    if (!page) return dialog.close(); // the page itself says why
    if (!skip) listed.replaceChildren();
    listed.append(...page.items.map(entryOf));
    byId("listed-count").textContent = page.total;
    byId("more").hidden = listed.children.length >= page.total;
  }

  filter.addEventListener("change", () => load(0));
  byId("more").addEventListener("click", () => load(listed.children.length));
  byId("close-list").addEventListener("click", () => dialog.close());
  return () => {
    listed.replaceChildren();
    dialog.showModal();
    load(0);
  };
}
