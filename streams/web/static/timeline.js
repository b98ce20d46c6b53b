// When the neighbours were taken, as bars. A click on one picks the time of a photo in it.

import { byId, counted, element } from "./dom.js";

const BARS = 60;

// Local times are compared as they are written, whatever the browser's own zone.
const instant = (local) => Date.parse(`${local}Z`);

export function showTimeline(neighbours, chosen, pick) {
  const times = neighbours.flatMap(({ taken }) => taken ?? []).sort();
  byId("bars").hidden = byId("axis").hidden = !times.length;
  if (!times.length) return;

  // A camera whose clock says 1970 would squeeze all the others into the last bar.
  const ends = [times[Math.floor(times.length / 50)], times.at(-1)];
  const [first, last] = ends.map(instant);
  const barOf = (time) =>
    Math.max(0, Math.min(BARS - 1, Math.floor(((instant(time) - first) / (last - first || 1)) * BARS)));
  const bars = Array.from({ length: BARS }, () => []);
  for (const time of times) bars[barOf(time)].push(time);
  const tallest = Math.max(...bars.map((bar) => bar.length));

  byId("bars").replaceChildren(
    ...bars.map((bar, i) => {
      const made = element("i", { className: chosen && barOf(chosen) === i ? "chosen" : "" });
      made.style.setProperty("--height", `${100 * Math.sqrt(bar.length / tallest)}%`);
      const middle = bar[bar.length >> 1];
      if (!middle) return made;
      made.title = `${counted(bar.length, "photo")} around ${middle.slice(0, 10)}`;
      made.onclick = () => pick(middle.slice(0, 16));
      return made;
    }),
  );
  ends.forEach((end, i) => (byId("axis").children[i].textContent = end.slice(0, 10)));
}
