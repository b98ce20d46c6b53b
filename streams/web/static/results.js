// The ranked tags, in one column or two.

import { buttonItem, byId, counted, element, motionWanted, words } from "./dom.js";

const percent = (share) => `${Math.round(100 * share)}%`;
const named = ({ signal }) => signal.replaceAll("-", " ");
const reason = (each) => `${named(each)} ${percent(each.weight)}`;
const withPhotos = (each) =>
  each.photos?.length ? `${reason(each)}, as in ${each.photos.join(", ")}` : reason(each);

function why({ key, reasons = [] }, { neighbours, narrow }) {
  const carrying = neighbours.filter(({ keys }) => keys.includes(key)).length;
  const onlyNearby = reasons.length === 1 && reasons[0].signal === "nearby" && carrying;
  if (onlyNearby) return `on ${counted(carrying, "photo")} nearby`;
  return reasons.slice(0, narrow ? 2 : 3).map(narrow ? named : reason).join(" · ");
}

function row(suggestion, scoreKind, alone, { accept, light, ...context }) {
  const { tag, key, score, reasons = [] } = suggestion;
  const item = buttonItem(
    {
      className: alone ? "alone" : "",
      title: [`Accept “${tag}”`, ...reasons.map(withPhotos)].join("\n"),
      onclick: () => accept(tag),
      onpointerenter: () => light(key),
      onfocus: () => light(key),
      onpointerleave: () => light(null),
      onblur: () => light(null),
    },
    words(tag, "tag"),
    element("span", { className: "score" }, scoreKind === "probability" ? percent(score) : score.toFixed(2)),
    element("span", { className: "why" }, why(suggestion, context)),
  );
  item.dataset.key = key;
  item.style.setProperty("--score", percent(score));
  return item;
}

/** Swap a list's rows, sliding those that stay and keeping the keyboard's place. */
function replaceRows(list, rows) {
  const old = [...list.children];
  const tops = new Map(old.map((item) => [item.dataset.key, item.offsetTop - list.offsetTop]));
  const focused = old.findIndex((item) => item.contains(document.activeElement));
  list.replaceChildren(...rows);
  if (focused >= 0) {
    const heir = rows[Math.min(focused, rows.length - 1)]?.firstChild ?? byId("prefix");
    heir.focus({ preventScroll: true });
  }
  if (!motionWanted()) return;
  for (const item of rows) {
    const shift = tops.get(item.dataset.key) - (item.offsetTop - list.offsetTop);
    const from = Number.isNaN(shift) ? { opacity: 0 } : { translate: `0 ${shift}px` };
    item.animate([{ ...from, offset: 0 }], { duration: 220, easing: "ease-out" });
  }
}

export function showResults(annotations, context = {}) {
  const columns = byId("columns");
  const nothing = context.prefix ? "No suggestion starts like that. Enter adds it." : "No tags to suggest here.";
  columns.classList.toggle("comparing", annotations.length > 1);
  [...columns.children].forEach((column, i) => {
    const { tags = [], warnings = [], score_kind } = annotations[i] ?? {};
    const other = annotations[1 - i];
    const alone = ({ key }) => !!other && !other.tags.some((each) => each.key === key);
    const rows = tags.map((each) => row(each, score_kind, alone(each), { ...context, narrow: !!other }));
    replaceRows(column.querySelector(".tags"), rows);
    column.querySelector(".note").textContent = [
      annotations[i] && !tags.length && nothing,
      tags.some(alone) && "In colour: only in this list.",
      ...warnings,
    ].filter(Boolean).join(" ");
  });
}
