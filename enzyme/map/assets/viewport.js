// Zooming and panning a drawing inside the element that scrolls it.

const LARGEST_SCALE = 3;
const LEAST_LEGIBLE_SCALE = 0.7;
const SCROLLING_SCALE = 0.9;
const BUTTON_ZOOM = 1.3;
const WHEEL_ZOOM_PER_PIXEL = 1.002;
const PIXELS_PER_WHEEL_LINE = 30;
const DRAG_PIXELS = 6;

// `anchor` gives the element, if any, that zooming and resizing must keep in view.
function createViewport(bench, drawing, { width, height, mayScroll, anchor }) {
  let scale = 1;
  let isZoomedByHand = false;
  let draggedPixels = 0;

  const fittingScale = () => Math.min(bench.offsetWidth / width, bench.offsetHeight / height);

  function middleOf(element) {
    const { x, y, width, height } = element.getBoundingClientRect();
    return { x: x + width / 2, y: y + height / 2 };
  }

  // The part of the drawing under `point` stays under it.
  function zoomTo(wanted, point) {
    const before = drawing.getBoundingClientRect();
    const across = (point.x - before.x) / before.width;
    const down = (point.y - before.y) / before.height;
    scale = Math.min(LARGEST_SCALE, Math.max(fittingScale(), wanted));
    filled(drawing, { width: Math.floor(width * scale), height: Math.floor(height * scale) }, []);
    const after = drawing.getBoundingClientRect();
    bench.scrollBy(after.x + across * after.width - point.x, after.y + down * after.height - point.y);
  }

  function zoomAroundAnchor(wanted) {
    zoomTo(wanted, middleOf(bench));
    if (anchor()) centreOn(anchor());
  }

  function centreOn(element) {
    const [from, to] = [middleOf(bench), middleOf(element)];
    bench.scrollBy(to.x - from.x, to.y - from.y);
  }

  function reveal(element) {
    const [outer, inner] = [bench.getBoundingClientRect(), element.getBoundingClientRect()];
    const fitsAcross = inner.left >= outer.left && inner.right <= outer.right;
    const fitsDown = inner.top >= outer.top && inner.bottom <= outer.bottom;
    if (!(fitsAcross && fitsDown)) centreOn(element);
  }

  // On a small screen the drawing scrolls, rather than shrink its labels past reading.
  function fit() {
    const isIllegible = mayScroll && fittingScale() < LEAST_LEGIBLE_SCALE;
    if (isZoomedByHand) zoomAroundAnchor(scale);
    else zoomAroundAnchor(isIllegible ? SCROLLING_SCALE : fittingScale());
  }

  function onButton(factor) {
    isZoomedByHand = true;
    zoomAroundAnchor(scale * factor);
  }

  function onWheel(event) {
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) return; // a sideways swipe still pans
    event.preventDefault();
    isZoomedByHand = true;
    const pixels = event.deltaMode === event.DOM_DELTA_PIXEL ? event.deltaY : event.deltaY * PIXELS_PER_WHEEL_LINE;
    zoomTo(scale * WHEEL_ZOOM_PER_PIXEL ** -pixels, event);
  }

  function onMove(event) {
    if (event.pointerType !== "mouse" || event.buttons !== 1) return;
    draggedPixels += Math.hypot(event.movementX, event.movementY);
    bench.scrollBy(-event.movementX, -event.movementY);
  }

  centreOn(drawing);
  new ResizeObserver(fit).observe(bench.parentElement);
  byId("zoom-in").addEventListener("click", () => onButton(BUTTON_ZOOM));
  byId("zoom-out").addEventListener("click", () => onButton(1 / BUTTON_ZOOM));
  bench.addEventListener("wheel", onWheel, { passive: false });
  bench.addEventListener("pointermove", onMove);
  for (const kind of ["pointerdown", "click"]) bench.addEventListener(kind, () => (draggedPixels = 0));
  return { reveal, wasDragged: () => draggedPixels >= DRAG_PIXELS };
}
