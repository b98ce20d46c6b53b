// What lies under the photos: map tiles if the server names some, else lines of latitude and longitude.

const TILE_PX = 256;
const DEEPEST = 19;
const KEPT_TILES = 400;

/** The largest of 1, 2, 5, 10, 20… that does not exceed a length. */
export function roundDown(length) {
  const power = 10 ** Math.floor(Math.log10(length));
  return power * ([5, 2].find((digit) => digit * power <= length) ?? 1);
}

export function drawGraticule(pen, view, colours) {
  const degreesPerPx = 360 / view.scale;
  const { lat, lon } = view.centre;
  const lonStep = Math.min(30, roundDown(200 * degreesPerPx));
  const latStep = Math.min(30, roundDown(200 * degreesPerPx * Math.cos((lat * Math.PI) / 180)));
  const reach = Math.ceil(Math.max(view.width, view.height) / 100);
  pen.fillStyle = colours.grid;
  for (let i = -reach; i <= reach; i++) {
    const [x, y] = view.pixel({
      lat: (Math.round(lat / latStep) + i) * latStep,
      lon: (Math.round(lon / lonStep) + i) * lonStep,
    });
    pen.fillRect(Math.round(x), 0, 1, view.height);
    pen.fillRect(0, Math.round(y), view.width, 1);
  }
}

export class Tiles {
  images = new Map();

  constructor(template, loaded) {
    Object.assign(this, { template, loaded });
  }

  url(z, x, y) {
    const column = ((x % 2 ** z) + 2 ** z) % 2 ** z;
    return this.template.replace("{z}", z).replace("{x}", column).replace("{y}", y);
  }

  request(url) {
    if (this.images.has(url)) return;
    if (this.images.size >= KEPT_TILES) this.images.delete(this.images.keys().next().value);
    this.images.set(url, Object.assign(new Image(), { onload: this.loaded, src: url }));
  }

  /** While the view moves, only tiles already here are used, to spare the tile server. */
  draw(pen, view, colours, moving) {
    const z = Math.min(DEEPEST, Math.round(Math.log2(view.scale / TILE_PX)));
    const side = view.scale / 2 ** z;
    const left = view.x * view.scale - view.width / 2;
    const top = view.y * view.scale - view.height / 2;
    for (let y = Math.max(0, Math.floor(top / side)); y < 2 ** z && y * side < top + view.height; y++) {
      for (let x = Math.floor(left / side); x * side < left + view.width; x++) {
        if (!moving) this.request(this.url(z, x, y));
        this.drawTile(pen, z, x, y, [x * side - left, y * side - top, side + 0.5, side + 0.5]);
      }
    }
    pen.fillStyle = `${colours.land}80`;
    pen.fillRect(0, 0, view.width, view.height);
  }

  /** The tile, or until it arrives its part of a coarser one. */
  drawTile(pen, z, x, y, box) {
    for (let up = 0; up <= Math.min(z, 6); up++) {
      const image = this.images.get(this.url(z - up, x >> up, y >> up));
      if (!image?.complete || !image.naturalWidth) continue;
      const [part, mask] = [image.naturalWidth / 2 ** up, 2 ** up - 1];
      return pen.drawImage(image, (x & mask) * part, (y & mask) * part, part, part, ...box);
    }
  }
}
