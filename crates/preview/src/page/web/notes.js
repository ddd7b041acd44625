// Errors, warnings and news, in a panel below the stage. It shows only those that are about the present clip or all.

import { element, make } from "./dom.js";
import { show } from "./show.js";
import { state } from "./state.js";
/** @import { Notes } from "./show.js" */

export const notes = {
  /** The server's latest, beside those that the page came with. @type {Notes} */
  status: { errors: [], warnings: [] },
  /** About the textures that this browser cannot show. */
  notice: "",
  /** What the server said as it ended, or that it has. @type {string[]} */
  news: [],
};

/** The texts that the viewer has closed. Any other opens the panel again. @type {Set<string>} */
const dismissed = new Set();

function presentNotes() {
  const clip = show.acts.indexOf(state.act);
  /** @param {Notes} some */
  const ofClip = ({ warnings, warnedClips }) => warnings.filter((_, at) => (warnedClips?.[at] ?? clip) === clip);
  const isStale = notes.status.staleClips?.includes(clip);
  return {
    stale: isStale ? ["This clip is the last good result."] : [],
    errors: [...show.notes.errors, ...notes.status.errors],
    news: notes.news,
    warnings: [...ofClip(show.notes), ...ofClip(notes.status)],
    notice: notes.notice ? [notes.notice] : [],
  };
}

export function toggleNotes() {
  const texts = Object.values(presentNotes()).flat();
  if (element("messages").hidden) dismissed.clear();
  else for (const text of texts) dismissed.add(text);
}

/** @type {(count: number, thing: string) => string[]} */
const counted = (count, thing) => (count ? [`${count} ${thing}${count > 1 ? "s" : ""}`] : []);

export function showNotes() {
  const present = presentNotes();
  for (const [id, texts] of Object.entries(present)) {
    // Text that stays is left alone, so that it can be selected and is not read aloud again.
    if (element(id).textContent === texts.join("")) continue;
    element(id).replaceChildren(...texts.map((text) => make("p", text)));
  }
  const texts = Object.values(present).flat();
  const isOpen = texts.some((text) => !dismissed.has(text));
  const { errors, warnings, notice } = present;
  const counts = [...counted(errors.length, "error"), ...counted(warnings.length + notice.length, "warning")];
  element("messages").hidden = !isOpen;
  const className = errors.length ? "failed" : counts.length ? "warned" : "";
  Object.assign(element("notes"), { textContent: counts.join(", ") || "Messages", hidden: !texts.length, className });
  element("notes").setAttribute("aria-expanded", `${isOpen}`);
}
