// The map: one canvas, redrawn when something changes.

import { byId, element, metres, motionWanted, words } from "./dom.js";
import { watchGestures } from "./gestures.js";
import { Tiles, drawGraticule, roundDown } from "./ground.js";
import { PhotoLayer } from "./layer.js";
import { PULSE_MS, drawArrivals, drawQuestion, drawSpots, neighbourRadius } from "./marks.js";
import { View, unitsPerMetre, worldX, worldY, wrapped } from "./view.js";

const COLOURS = "paper ink accent land grid few some many near lit fresh".split(" ");
const FLIGHT_MS = 450;
const REST_MS = 150;

export class PhotoMap {
  view = new View();
  photos = new PhotoLayer();
  spots = [];
  arrivals = [];
  /** The place asked about, its radius and neighbours, and the tag whose photos are lit. */
  question = null;
  onPick = () => {};
  onRest = () => {};

  constructor(canvas) {
    this.canvas = canvas;
    this.pen = canvas.getContext("2d");
    watchGestures(canvas, this.view, {
      moved: () => {
        this.flight = null;
        this.moved();
      },
      picked: (x, y) => this.onPick(this.view.place(x, y)),
      hovered: (x, y) => this.showTip(x, y),
    });
    byId("zoom-in").onclick = () => this.fly({ scale: this.destination.scale * 2 });
    byId("zoom-out").onclick = () => this.fly({ scale: this.destination.scale / 2 });
    byId("zoom-all").onclick = () => this.whole && this.fly(this.framing(this.whole));
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.prepare();
    new ResizeObserver(() => this.prepare()).observe(canvas);
    this.prepare();
  }

  prepare() {
    const { canvas, view } = this;
    const style = getComputedStyle(canvas);
    this.colours = Object.fromEntries(COLOURS.map((name) => [name, style.getPropertyValue(`--${name}`)]));
    view.width = Math.max(1, canvas.clientWidth);
    view.height = Math.max(1, canvas.clientHeight);
    canvas.width = view.width * devicePixelRatio;
    canvas.height = view.height * devicePixelRatio;
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(this.pen, { font: `600 12px ${style.fontFamily}`, textAlign: "center" });
    this.photos.prepare(view, this.colours);
    this.draw(performance.now());
  }

  useTiles(template) {
    this.tiles = new Tiles(template, () => this.redraw());
  }

  /** The view that holds a box. East may lie beyond 180°. */
  framing({ south, west, north, east }) {
    const [top, bottom] = [worldY(north), worldY(south)];
    const least = 1000 * unitsPerMetre(north);
    const wide = this.view.width / Math.max(least, (east - west) / 360);
    const tall = this.view.height / Math.max(least, bottom - top);
    return { x: worldX((west + east) / 2), y: (top + bottom) / 2, scale: 0.85 * Math.min(wide, tall) };
  }

  /** Go to a place, unless its circle is already on screen and large enough to read. */
  reveal(place, radius_m) {
    const { width, height, scale } = this.view;
    const radius = radius_m * unitsPerMetre(place.lat);
    const wanted = (0.3 * Math.min(width, height)) / radius;
    const [x, y] = this.view.pixel(place);
    const margin = Math.min(radius * scale, 0.2 * Math.min(width, height));
    const inside = Math.min(x, y, width - x, height - y) > margin;
    if (inside && scale > wanted / 2) return;
    this.fly({ x: worldX(place.lon), y: worldY(place.lat), scale: Math.max(scale, wanted) });
  }

  get destination() {
    return this.flight?.to ?? this.view;
  }

  fly(change) {
    const { x, y, scale } = this.view;
    const to = { x, y, scale, ...this.flight?.to, ...change };
    this.flight = { from: { x, y, scale }, to, start: motionWanted() ? performance.now() : -Infinity };
    this.moved();
  }

  advance(now) {
    const { from, to, start } = this.flight;
    const time = Math.min(1, Math.max(0, now - start) / FLIGHT_MS);
    const eased = time * time * (3 - 2 * time);
    const scale = from.scale * (to.scale / from.scale) ** eased;
    // Travel in step with the width of the view, so that the destination stays on screen.
    const zooms = Math.abs(Math.log(to.scale / from.scale)) > 0.01;
    const way = zooms ? (1 - from.scale / scale) / (1 - from.scale / to.scale) : eased;
    this.view.set({ x: from.x + wrapped(to.x - from.x) * way, y: from.y + (to.y - from.y) * way, scale });
    if (time === 1) this.flight = null;
    this.moved();
  }

  moved() {
    byId("tip").hidden = true;
    clearTimeout(this.moving);
    this.moving = setTimeout(() => {
      this.moving = null;
      this.redraw();
      this.onRest();
    }, REST_MS);
    this.redraw();
  }

  redraw() {
    this.frame ??= requestAnimationFrame((now) => {
      this.frame = null;
      if (this.flight) this.advance(now);
      this.draw(now);
    });
  }

  draw(now) {
    const { pen, view, colours, question } = this;
    pen.fillStyle = colours.land;
    pen.fillRect(0, 0, view.width, view.height);
    if (this.tiles) this.tiles.draw(pen, view, colours, this.moving);
    else drawGraticule(pen, view, colours);
    this.photos.draw(pen, view, this.moving);
    if (question) drawQuestion(pen, view, colours, question);
    drawSpots(pen, view, colours, this.spots, question?.place);
    drawArrivals(pen, view, colours, this.arrivals, now);
    if (this.arrivals.some(({ since }) => now - since < PULSE_MS)) this.redraw();

    const pxPerMetre = unitsPerMetre(view.centre.lat) * view.scale;
    const length = roundDown(120 / pxPerMetre);
    byId("scale").textContent = metres(length);
    byId("scale").style.width = `${length * pxPerMetre}px`;
    byId("key-neighbours").hidden = !question;
    byId("key-density").hidden = !!question;
  }

  showTip(x, y) {
    const under = this.question?.neighbours.findLast((neighbour) => {
      const [px, py] = this.view.pixel(neighbour);
      return Math.hypot(px - x, py - y) <= neighbourRadius(neighbour) + 2;
    });
    const tip = byId("tip");
    tip.hidden = !under;
    if (!under) return;
    const facts = [`${metres(under.distance_m)} away`, under.taken?.slice(0, 10)].filter(Boolean);
    tip.replaceChildren(element("b", {}, facts.join(" · ")), words(under.tags.join(", ")));
    tip.style.left = `${Math.min(x + 14, this.view.width - 268)}px`;
    tip.style.top = `${Math.min(y + 14, this.view.height - tip.offsetHeight - 8)}px`;
  }
}
