// Keeps the drawn density as a picture, which a moving map shifts and stretches instead of
// binning every point again in every frame.

import { Density } from "./density.js";
import { wrapped } from "./view.js";

const MARGIN_PX = 128;
const MAX_STRETCH = 1.6;

export class PhotoLayer {
  density = new Density();

  set points(points) {
    this.density.points = points;
    this.drawn = null;
  }

  /** Call when the view's size or the colours change. */
  prepare(view, colours) {
    const [width, height] = [view.width + 2 * MARGIN_PX, view.height + 2 * MARGIN_PX];
    const sharpness = Math.min(2, devicePixelRatio);
    this.size = { width, height };
    this.pen = new OffscreenCanvas(width * sharpness, height * sharpness).getContext("2d");
    this.pen.scale(sharpness, sharpness);
    this.density.prepare(this.size, colours);
    this.drawn = null;
  }

  draw(pen, view, moving) {
    if (!this.serves(view, moving)) {
      this.drawn = { x: view.x, y: view.y, scale: view.scale, ...this.size };
      this.pen.clearRect(0, 0, this.size.width, this.size.height);
      this.density.draw(this.pen, this.drawn);
    }
    pen.drawImage(this.pen.canvas, ...this.box(view));
  }

  serves(view, moving) {
    if (!this.drawn) return false;
    if (!moving) return ["x", "y", "scale"].every((name) => this.drawn[name] === view[name]);
    const [left, top, width, height] = this.box(view);
    const covers = Math.max(left, top, view.width - left - width, view.height - top - height) <= 0;
    return covers && view.scale / this.drawn.scale <= MAX_STRETCH;
  }

  /** Where the picture lies in the view, on whole pixels, which are the quickest to copy. */
  box(view) {
    const { x, y, scale, width, height } = this.drawn;
    const stretch = view.scale / scale;
    return [
      wrapped(x - view.x) * view.scale + (view.width - width * stretch) / 2,
      (y - view.y) * view.scale + (view.height - height * stretch) / 2,
      width * stretch,
      height * stretch,
    ].map(Math.round);
  }
}
