// Annotations as they are published, with their rate and the workers' lag.

import { get } from "./api.js";
import { buttonItem, byId, element, motionWanted, pause, words } from "./dom.js";

const POLL_MS = 600;

function row({ id, tags, place, withheld }, question) {
  const summary = tags.join(", ") || (withheld ? "tags not shown" : "no suggestions");
  return buttonItem(
    { onclick: () => place && question.moveTo(place) },
    element("span", {}, words(summary)),
    element("small", {}, words(id), place ? "" : " · no position"),
  );
}

export async function followFeed(map, question) {
  const list = byId("live-list");
  let shown = new Map();

  function show({ rate_per_s, lag, problem, note, photos }) {
    const rate = rate_per_s < 10 ? rate_per_s.toFixed(1) : Math.round(rate_per_s).toLocaleString("en");
    byId("live").classList.toggle("down", !!problem);
    byId("live-figures").textContent = `${rate}/s · lag ${lag?.toLocaleString("en") ?? "unknown"}`;
    byId("live-note").textContent = problem ?? note ?? (photos.length ? "" : "Waiting for the next photo.");

    // Rows that stay are left in place, so that they keep the focus.
    const since = motionWanted() ? performance.now() : -Infinity;
    const next = new Map();
    for (const photo of photos) {
      const entry = shown.get(photo.number) ?? { item: row(photo, question), ...photo.place, since };
      if (!shown.delete(photo.number)) list.prepend(entry.item);
      next.set(photo.number, entry);
    }
    for (const { item } of shown.values()) item.remove();
    shown = next;
    const placed = [...next.values()].filter((entry) => "lat" in entry);
    if (!placed.length && !map.arrivals.length) return;
    map.arrivals = placed;
    map.redraw();
  }

  byId("live").hidden = false;
  for (;; await pause(POLL_MS)) {
    if (document.hidden) continue;
    show(await get("internal/live").catch((error) => ({ rate_per_s: 0, problem: error.message, photos: [] })));
  }
}
