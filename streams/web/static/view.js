// Web Mercator, and the part of it on screen. The world is one unit wide and wraps at 180°.

const EQUATOR_M = 40_075_017;
const RADIANS = Math.PI / 180;
const LAST_LAT = 89.99;
const MIN_SCALE = 256;
const MAX_SCALE = 2 ** 29;

const clamp = (value, least, most) => Math.min(most, Math.max(least, value));
export const wrapped = (dx) => dx - Math.round(dx);
export const worldX = (lon) => lon / 360 + 0.5;
export const worldY = (lat) =>
  0.5 - Math.atanh(Math.sin(clamp(lat, -LAST_LAT, LAST_LAT) * RADIANS)) / (2 * Math.PI);
const latitude = (y) => Math.atan(Math.sinh((0.5 - y) * 2 * Math.PI)) / RADIANS;

/** World units in a metre at a latitude. */
export const unitsPerMetre = (lat) =>
  1 / (EQUATOR_M * Math.cos(clamp(lat, -LAST_LAT, LAST_LAT) * RADIANS));

export class View {
  x = 0.5;
  y = 0.5;
  /** CSS pixels in the world's width. */
  scale = 1024;
  width = 1;
  height = 1;

  set({ x = this.x, y = this.y, scale = this.scale }) {
    this.x = x - Math.floor(x);
    this.y = clamp(y, worldY(90), worldY(-90));
    this.scale = clamp(scale, MIN_SCALE, MAX_SCALE);
  }

  pixel({ lat, lon }) {
    return [
      wrapped(worldX(lon) - this.x) * this.scale + this.width / 2,
      (worldY(lat) - this.y) * this.scale + this.height / 2,
    ];
  }

  place(px, py) {
    return {
      lat: latitude(this.y + (py - this.height / 2) / this.scale),
      lon: wrapped(this.x + (px - this.width / 2) / this.scale - 0.5) * 360,
    };
  }

  get centre() {
    return this.place(this.width / 2, this.height / 2);
  }

  pan(dx, dy) {
    this.set({ x: this.x - dx / this.scale, y: this.y - dy / this.scale });
  }

  /** Zoom, keeping what is under the pixel where it is. */
  zoom(factor, px = this.width / 2, py = this.height / 2) {
    const [dx, dy] = [px - this.width / 2, py - this.height / 2];
    this.pan(-dx, -dy);
    this.set({ scale: this.scale * factor });
    this.pan(dx, dy);
  }
}
