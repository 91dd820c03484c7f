// Answers wait here until the server has them: in the browser's storage or, where that is refused, in memory.

const { outbox: person, link } = document.querySelector("main").dataset;
const memory = new Map();

export const shelf = {
  isLasting: true,
  get(key) {
    return memory.has(key) ? memory.get(key) : this.attempt(() => localStorage.getItem(key), null);
  },
  set(key, value) {
    memory.delete(key);
    if (this.attempt(() => localStorage.setItem(key, value), false) === false) memory.set(key, value);
  },
  remove(key) {
    memory.delete(key);
    this.attempt(() => localStorage.removeItem(key));
  },
  keys(prefix) {
    const stored = this.attempt(() => Object.keys(localStorage), []);
    return [...new Set([...stored, ...memory.keys()])].filter((key) => key.startsWith(prefix));
  },
  attempt(action, otherwise) {
    try {
      return action();
    } catch {
      this.isLasting = false;
      return otherwise;
    }
  },
};

// One entry for each answer, so that two tabs never overwrite each other's.
const ofThisPerson = `outbox ${person} `;
const ofThisLink = `${ofThisPerson}${link} `;

export const waiting = () => shelf.keys(ofThisLink).sort();

// They are sent only when asked for, since the link may have been ended on purpose.
export const stranded = () => shelf.keys(ofThisPerson).filter((key) => !key.startsWith(ofThisLink)).sort();

let lastTime = 0;

export function post(answer) {
  lastTime = Math.max(Date.now(), lastTime + 1);
  shelf.set(`${ofThisLink}${lastTime} ${answer.version}`, JSON.stringify(answer));
}

export function adoptStranded() {
  for (const key of stranded()) {
    post(JSON.parse(shelf.get(key)));
    shelf.remove(key);
  }
}

// A note that is typed and not yet sent.
export const draftKey = (item) => `note ${person} ${item.tweet}`;

export function newVersion() {
  return [...crypto.getRandomValues(new Uint32Array(3))].map((number) => number.toString(36)).join("");
}
