// Draws where the photos are. The points are binned into screen cells in one pass over typed
// arrays, so the cost of painting depends on the screen and not on the number of photos.

import { worldX, worldY } from "./view.js";

const CELL_PX = 2;
const GLOW_CELLS = 4;
const MAX_ROUND_DOTS = 3000;
const DARKEST_COUNT = 2000;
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
    const { counts, columns, rows } = this;
    for (let pass = 0; pass < 3; pass++) {
      for (let row = 0; row < rows; row++) blurLine(counts, row * columns, 1, columns);
      for (let column = 0; column < columns; column++) blurLine(counts, column, columns, rows);
    }
  }
}

function blurLine(counts, start, step, length) {
  for (let i = 0, at = start, before = 0; i < length; i++, at += step) {
    const here = counts[at];
    counts[at] = (before + here + (i + 1 < length ? counts[at + step] : 0)) / 3;
    before = here;
  }
}

function largest(counts, least) {
  for (let i = 0; i < counts.length; i++) if (counts[i] > least) least = counts[i];
  return least;
}

/** The shade, from 0 to 255, of each count from 0 to `most`. A logarithm for every cell is slow. */
function shadesUpTo(most) {
  const shades = new Uint8Array(most + 1);
  for (let count = 1; count <= most; count++) shades[count] = (255 * Math.log(count)) / Math.log(most);
  return shades;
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

  prepare({ width, height }, { few, some, many }) {
    const [columns, rows] = [Math.ceil(width / CELL_PX), Math.ceil(height / CELL_PX)];
    this.dots = new Grid(columns, rows);
    this.glow = new Grid(Math.ceil(columns / GLOW_CELLS), Math.ceil(rows / GLOW_CELLS));
    this.used = new Int32Array(columns * rows);
    this.dotColours = ramp([few, some, many]);
    this.glowColours = ramp([`${few}00`, `${few}60`, `${some}70`]);
  }

  draw(pen, view) {
    this.bin(view);
    const most = Math.min(DARKEST_COUNT, largest(this.dots.counts, 30));
    const shades = shadesUpTo(Math.round(most));
    const used = this.paintCells(shades);
    this.drawGlow(pen);
    if (used.length <= MAX_ROUND_DOTS) return this.drawRoundDots(pen, used, shades);
    pen.imageSmoothingEnabled = false;
    this.dots.stamp(pen, CELL_PX);
    pen.imageSmoothingEnabled = true;
  }

  bin(view) {
    const { x, y, count } = this.points;
    const { counts, columns, rows } = this.dots;
    const scale = view.scale / CELL_PX;
    const [midColumn, midRow] = [view.width / 2 / CELL_PX, view.height / 2 / CELL_PX];
    const { x: midX, y: midY } = view;
    counts.fill(0);
    for (let i = 0; i < x.length; i++) {
      const row = (y[i] - midY) * scale + midRow;
      if (row < 0 || row >= rows) continue;
      const dx = x[i] - midX;
      const column = (dx > 0.5 ? dx - 1 : dx < -0.5 ? dx + 1 : dx) * scale + midColumn;
      if (column >= 0 && column < columns) counts[(row | 0) * columns + (column | 0)] += count[i];
    }
  }

  /** Colour each cell, add it to the glow, and return the cells that hold photos. */
  paintCells(shades) {
    const { dots, glow, used, dotColours } = this;
    const { counts, pixels, columns, rows } = dots;
    let size = 0;
    pixels.fill(0);
    glow.counts.fill(0);
    for (let row = 0, cell = 0; row < rows; row++) {
      const glowRow = ((row / GLOW_CELLS) | 0) * glow.columns;
      for (let column = 0; column < columns; column++, cell++) {
        if (counts[cell] === 0) continue;
        used[size++] = cell;
        pixels[cell] = dotColours[shades[counts[cell] | 0] ?? 255];
        // The root keeps one bulk upload from outshining a whole district.
        glow.counts[glowRow + ((column / GLOW_CELLS) | 0)] += Math.sqrt(counts[cell]);
      }
    }
    return used.subarray(0, size);
  }

  drawGlow(pen) {
    const { glow, glowColours } = this;
    const { counts, pixels } = glow;
    glow.blur();
    const top = 255 / Math.sqrt(largest(counts, 2));
    for (let i = 0; i < counts.length; i++) pixels[i] = glowColours[(Math.sqrt(counts[i]) * top) | 0];
    glow.stamp(pen, CELL_PX * GLOW_CELLS);
  }

  drawRoundDots(pen, used, shades) {
    const { counts, columns } = this.dots;
    const groups = Array.from({ length: 8 }, () => []);
    for (const cell of used) groups[(shades[counts[cell] | 0] ?? 255) >> 5].push(cell);
    const smallest = 2.2 - used.length / MAX_ROUND_DOTS;
    groups.forEach((cells, shade) => {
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
