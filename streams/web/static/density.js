// Draws where the photos are. Each frame bins the points into screen cells in one pass over typed
// arrays, so the cost of painting depends on the screen and not on the number of photos.

import { worldX, worldY, wrapped } from "./view.js";

const CELL_PX = 2;
const GLOW_CELLS = 4;
const MAX_ROUND_DOTS = 3000;
const DEGREES_PER_UNIT = 1e-7;

/** The server's triples of latitude, longitude and count, projected once. */
export function decodePoints(buffer) {
  const triples = new Int32Array(buffer);
  const size = triples.length / 3;
  const [x, y, count] = [new Float64Array(size), new Float64Array(size), new Float32Array(size)];
  for (let i = 0; i < size; i++) {
    y[i] = worldY(triples[3 * i] * DEGREES_PER_UNIT);
    x[i] = worldX(triples[3 * i + 1] * DEGREES_PER_UNIT);
    count[i] = triples[3 * i + 2];
  }
  return { x, y, count };
}

/** A grid of counts, and the image that it is painted into. */
class Grid {
  constructor(columns, rows) {
    Object.assign(this, { columns, rows, counts: new Float32Array(columns * rows) });
    this.pen = new OffscreenCanvas(columns, rows).getContext("2d");
    this.image = new ImageData(columns, rows);
    this.pixels = new Uint32Array(this.image.data.buffer);
  }

  stamp(pen, cellPx) {
    this.pen.putImageData(this.image, 0, 0);
    pen.drawImage(this.pen.canvas, 0, 0, this.columns * cellPx, this.rows * cellPx);
  }

  blur() {
    const { counts, columns } = this;
    for (const step of [1, columns, 1, columns]) {
      const from = counts.slice();
      for (let i = step; i < counts.length - step; i++) {
        // Sideways, the cell before a row's first is the far end of the row above.
        const left = step > 1 || i % columns ? from[i - step] : 0;
        const right = step > 1 || (i + 1) % columns ? from[i + step] : 0;
        counts[i] = (left + from[i] + right) / 3;
      }
    }
  }
}

/** 256 packed colours along a gradient. */
function ramp(stops) {
  const pen = new OffscreenCanvas(256, 1).getContext("2d");
  pen.fillStyle = pen.createLinearGradient(0, 0, 256, 0);
  stops.forEach((colour, i) => pen.fillStyle.addColorStop(i / (stops.length - 1), colour));
  pen.fillRect(0, 0, 256, 1);
  return new Uint32Array(pen.getImageData(0, 0, 256, 1).data.buffer);
}

const css = (packed) => `rgb(${packed & 255} ${(packed >> 8) & 255} ${(packed >> 16) & 255})`;

export class Density {
  points = decodePoints(new ArrayBuffer(0));

  /** Call when the view's size or the colours change. */
  prepare({ width, height }, { few, some, many }) {
    const [columns, rows] = [Math.ceil(width / CELL_PX), Math.ceil(height / CELL_PX)];
    this.dots = new Grid(columns, rows);
    this.glow = new Grid(Math.ceil(columns / GLOW_CELLS), Math.ceil(rows / GLOW_CELLS));
    this.used = new Int32Array(columns * rows);
    this.dotColours = ramp([few, some, many]);
    this.glowColours = ramp([`${few}00`, `${few}48`, `${some}70`]);
  }

  draw(pen, view) {
    const used = this.bin(view);
    const { counts } = this.dots;
    let most = 30;
    for (const cell of used) most = Math.max(most, counts[cell]);
    const level = (cell) => (255 * Math.log(counts[cell])) / Math.log(most);
    this.drawGlow(pen, used);
    if (used.length <= MAX_ROUND_DOTS) return this.drawRoundDots(pen, used, level);
    this.dots.pixels.fill(0);
    for (const cell of used) this.dots.pixels[cell] = this.dotColours[level(cell) | 0];
    pen.imageSmoothingEnabled = false;
    this.dots.stamp(pen, CELL_PX);
    pen.imageSmoothingEnabled = true;
  }

  /** Count the photos in each cell, and return the cells that have any. */
  bin(view) {
    const { x, y, count } = this.points;
    const { counts, columns, rows } = this.dots;
    const { used } = this;
    const scale = view.scale / CELL_PX;
    const [midColumn, midRow] = [view.width / 2 / CELL_PX, view.height / 2 / CELL_PX];
    const { x: midX, y: midY } = view;
    let size = 0;
    counts.fill(0);
    for (let i = 0; i < x.length; i++) {
      const row = (y[i] - midY) * scale + midRow;
      if (row < 0 || row >= rows) continue;
      const column = wrapped(x[i] - midX) * scale + midColumn;
      if (column < 0 || column >= columns) continue;
      const cell = (row | 0) * columns + (column | 0);
      if (!counts[cell]) used[size++] = cell;
      counts[cell] += count[i];
    }
    return used.subarray(0, size);
  }

  drawGlow(pen, used) {
    const { dots, glow } = this;
    glow.counts.fill(0);
    for (const cell of used) {
      const row = (cell / dots.columns / GLOW_CELLS) | 0;
      const column = ((cell % dots.columns) / GLOW_CELLS) | 0;
      // The root keeps one bulk upload from outshining a whole district.
      glow.counts[row * glow.columns + column] += Math.sqrt(dots.counts[cell]);
    }
    glow.blur();
    const top = 255 / Math.log1p(glow.counts.reduce((a, b) => Math.max(a, b), 4));
    glow.counts.forEach((count, i) => {
      glow.pixels[i] = count && this.glowColours[(Math.log1p(count) * top) | 0];
    });
    glow.stamp(pen, CELL_PX * GLOW_CELLS);
  }

  drawRoundDots(pen, used, level) {
    const { columns } = this.dots;
    const shades = Array.from({ length: 8 }, () => []);
    for (const cell of used) shades[level(cell) >> 5].push(cell);
    const smallest = 2.2 - used.length / MAX_ROUND_DOTS;
    shades.forEach((cells, shade) => {
      pen.fillStyle = css(this.dotColours[shade * 36]);
      for (const cell of cells) {
        const [column, row] = [(cell % columns) + 0.5, Math.floor(cell / columns) + 0.5];
        pen.beginPath();
        pen.arc(column * CELL_PX, row * CELL_PX, smallest * (1 + shade / 7), 0, 2 * Math.PI);
        pen.fill();
      }
    });
  }
}
