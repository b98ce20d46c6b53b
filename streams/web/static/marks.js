// What is drawn over the photos: names of busy places, the question's circle, and live arrivals.

import { metres } from "./dom.js";
import { unitsPerMetre } from "./view.js";

export const PULSE_MS = 1600;

function circle(pen, [x, y], radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
}

function label(pen, text, x, y, colour, halo) {
  Object.assign(pen, { fillStyle: colour, strokeStyle: halo, lineWidth: 4, lineJoin: "round" });
  pen.strokeText(text, x, y);
  pen.fillText(text, x, y);
}

/** Busiest first; a name that would touch an earlier one, or the pin, is left out. */
export function drawSpots(pen, view, colours, spots, pin) {
  const taken = pin ? [{ x: view.pixel(pin)[0], y: view.pixel(pin)[1], half: 12 }] : [];
  for (const spot of spots) {
    const [x, y] = view.pixel(spot);
    const text = spot.tag.length > 28 ? `${spot.tag.slice(0, 27)}…` : spot.tag;
    const half = pen.measureText(text).width / 2 + 6;
    if (taken.some((box) => Math.abs(box.x - x) < box.half + half && Math.abs(box.y - y) < 22)) continue;
    taken.push({ x, y, half });
    label(pen, text, x, y - 9, colours.ink, `${colours.land}d0`);
  }
}

export const neighbourRadius = ({ weight }) => 2 + 8 * weight ** 2;

export function drawQuestion(pen, view, colours, { place, radius_m, neighbours, litKey }) {
  const centre = view.pixel(place);
  const radius = radius_m * unitsPerMetre(place.lat) * view.scale;
  circle(pen, centre, radius);
  Object.assign(pen, { fillStyle: `${colours.land}c8`, strokeStyle: colours.accent, lineWidth: 1.5 });
  pen.fill();
  pen.stroke();
  if (radius > 40) {
    label(pen, metres(radius_m), centre[0], centre[1] - radius - 7, colours.accent, colours.land);
  }

  const shrink = Math.min(1, 0.2 + radius / 180);
  const dot = (neighbour, alpha) => {
    pen.globalAlpha = alpha;
    circle(pen, view.pixel(neighbour), neighbourRadius(neighbour) * shrink);
    pen.fill();
  };
  pen.fillStyle = colours.near;
  for (const each of neighbours) dot(each, litKey ? 0.12 : 0.3 + 0.5 * each.weight);
  pen.fillStyle = colours.lit;
  for (const each of neighbours) if (litKey && each.keys.includes(litKey)) dot(each, 0.85);
  pen.globalAlpha = 1;
  drawPin(pen, centre, colours);
}

function drawPin(pen, [x, y], colours) {
  Object.assign(pen, { fillStyle: colours.ink, strokeStyle: colours.paper, lineWidth: 2 });
  pen.beginPath();
  pen.arc(x, y - 20, 10, 0.83 * Math.PI, 0.17 * Math.PI);
  pen.lineTo(x, y);
  pen.closePath();
  pen.fill();
  pen.stroke();
  pen.fillStyle = colours.paper;
  circle(pen, [x, y - 20], 3.5);
  pen.fill();
}

export function drawArrivals(pen, view, colours, arrivals, now) {
  Object.assign(pen, { fillStyle: colours.fresh, strokeStyle: colours.fresh, lineWidth: 2 });
  for (const arrival of arrivals) {
    const at = view.pixel(arrival);
    const age = Math.max(0, now - arrival.since) / PULSE_MS;
    circle(pen, at, 3.5);
    pen.fill();
    if (age >= 1) continue;
    pen.globalAlpha = 1 - age;
    circle(pen, at, 4 + 22 * age);
    pen.stroke();
    pen.globalAlpha = 1;
  }
}
