// Drag, pinch, wheel and keys, turned into changes of the view.

const CLICK_PX = 5;
const PAN_KEYS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const ZOOM_KEYS = { "+": 2, "=": 2, "-": 0.5 };

export function watchGestures(canvas, view, { moved, picked, hovered }) {
  const pointers = new Map();
  let travelled = 0;

  const grip = () => {
    const [a, b = a] = pointers.values();
    return { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2, span: Math.hypot(a.x - b.x, a.y - b.y) };
  };
  const hold = (event) => pointers.set(event.pointerId, { x: event.offsetX, y: event.offsetY });

  canvas.onpointerdown = (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    travelled = pointers.size ? Infinity : 0;
    hold(event);
  };
  canvas.onpointermove = (event) => {
    if (!pointers.has(event.pointerId)) return hovered(event.offsetX, event.offsetY);
    const before = grip();
    hold(event);
    const now = grip();
    travelled += Math.hypot(now.x - before.x, now.y - before.y);
    if (travelled < CLICK_PX) return;
    canvas.classList.add("dragging");
    view.pan(now.x - before.x, now.y - before.y);
    if (before.span && now.span) view.zoom(now.span / before.span, now.x, now.y);
    moved();
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => {
    if (!pointers.delete(event.pointerId)) return;
    canvas.classList.remove("dragging");
    if (event.type === "pointerup" && travelled < CLICK_PX) picked(event.offsetX, event.offsetY);
  };
  canvas.onpointerleave = () => hovered(NaN, NaN);

  canvas.onwheel = (event) => {
    event.preventDefault();
    // A touchpad's pinch arrives as a small turn of the wheel with Ctrl held.
    const turn = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 4 : 1);
    view.zoom(2 ** Math.max(-1, Math.min(1, -turn / 240)), event.offsetX, event.offsetY);
    moved();
  };

  canvas.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const step = event.shiftKey ? 10 : 60;
    if (event.key in PAN_KEYS) view.pan(...PAN_KEYS[event.key].map((sign) => sign * step));
    else if (event.key in ZOOM_KEYS) view.zoom(ZOOM_KEYS[event.key]);
    else if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    moved();
    if (event.key === "Enter" || event.key === " ") picked(view.width / 2, view.height / 2);
  };
}
