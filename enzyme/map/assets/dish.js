// The map: a colony for each entity, with a speck for each note that it has room for. Lengths are in pixels.

const LINE_HEIGHT = 14;
const RIM = 26;
const AREA_PER_SPECK = 35;
const SPECK_SHARE = 0.46; // of the radius that a speck could have if specks filled their colony
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function createDish({ dish, colonies, query }, onSelect) {
  const drawing = byId("dish");
  const [width, height] = [2 * (dish.half_width + RIM), 2 * (dish.half_height + RIM)];
  const threads = svg("g", { class: "threads" });
  const nodes = colonies.map(drawColony);
  const nodeOf = (colony) => nodes[colonies.indexOf(colony)];
  let anchor = null;
  let drawnPeriod;

  function oval(className, extra, cy = 0) {
    return svg("ellipse", { class: className, cy, rx: dish.half_width + extra, ry: dish.half_height + extra });
  }

  function drawColony(colony) {
    const { x, y, radius } = colony.spot;
    const { lines, width: labelWidth } = colony.label;
    return svg(
      "g",
      {
        class: `colony ${colony.type}`,
        transform: `translate(${x} ${y})`,
        role: "button",
        click: () => viewport.wasDragged() || onSelect(colony),
        keydown: (event) => onKey(event, colony),
      },
      svg("title", {}),
      svg("rect", { x: -labelWidth / 2, width: labelWidth, height: radius + LINE_HEIGHT * lines.length }),
      svg("circle", { class: "halo", r: radius + 3 }),
      svg("circle", { class: "body", r: radius }),
      svg("g", { class: "specks" }),
      lines.map((line, row) => svg("text", { y: radius + LINE_HEIGHT * (row + 1) }, line)),
    );
  }

  function drawCounts(period) {
    colonies.forEach((colony, at) => {
      const notes = notesOf(colony, period).length;
      const description = `${fullName(colony)}, ${colony.type}, ${counted(notes, "note")}`;
      nodes[at].setAttribute("aria-label", description);
      nodes[at].querySelector("title").textContent = description;
      nodes[at].querySelector(".specks").replaceChildren(...specks(colony.spot.radius, notes, at));
    });
    drawnPeriod = period;
  }

  // Set out as a sunflower's seeds are (Vogel's spiral), and smaller towards the edge.
  function specks(radius, notes, turn) {
    const count = Math.min(notes, Math.ceil((Math.PI * radius ** 2) / AREA_PER_SPECK));
    const size = (SPECK_SHARE * radius) / Math.sqrt(Math.max(count, 4));
    return Array.from({ length: count }, (_, at) => {
      const share = count > 1 ? (at + 0.5) / count : 0;
      const reach = (radius - 1.5 - size) * Math.sqrt(share);
      const angle = turn + at * GOLDEN_ANGLE;
      const [cx, cy] = [reach * Math.cos(angle), reach * Math.sin(angle)];
      return svg("circle", { class: "speck", cx, cy, r: size * (1.1 - 0.45 * share) });
    });
  }

  // The layout could only guess at the reader's font.
  function narrowWideLabels() {
    const lines = colonies.flatMap(({ label }, at) => [...nodes[at].querySelectorAll("text")].map((it) => [it, label]));
    for (const [text, label] of lines.filter(([text, label]) => text.getComputedTextLength() > label.width)) {
      filled(text, { textLength: label.width, lengthAdjust: "spacingAndGlyphs" }, []);
    }
  }

  function onKey(event, colony) {
    if (event.key === "Enter" || event.key === " ") onSelect(colony);
    else if (event.key in DIRECTIONS) focusOn(nextAlong(colony, DIRECTIONS[event.key]));
    else return;
    event.preventDefault();
  }

  function nextAlong(from, [right, down]) {
    const cost = ({ spot }) => {
      const [across, below] = [spot.x - from.spot.x, spot.y - from.spot.y];
      const ahead = across * right + below * down;
      const aside = Math.abs(across * down - below * right);
      return ahead > 0 ? ahead + 2 * aside : Infinity;
    };
    return colonies.reduce((best, colony) => (cost(colony) < cost(best) ? colony : best), from);
  }

  function focusOn(colony) {
    makeTabStop(nodes, nodeOf(colony));
    nodeOf(colony).focus();
  }

  function show({ selected, period }, matching) {
    if (period !== drawnPeriod) drawCounts(period);
    const neighbours = selected ? selected.neighbours.map((at) => colonies[at]) : [];
    colonies.forEach((colony, at) => {
      nodes[at].setAttribute("aria-pressed", colony === selected);
      nodes[at].classList.toggle("neighbour", neighbours.includes(colony));
      nodes[at].classList.toggle("faded", ![selected, ...neighbours, ...matching].includes(colony));
    });
    const thread = ({ spot }) => svg("line", { x1: selected.spot.x, y1: selected.spot.y, x2: spot.x, y2: spot.y });
    threads.replaceChildren(...neighbours.map(thread));

    const bestMatch = matching.length < colonies.length ? matching[0] : null;
    anchor = nodeOf(selected ?? bestMatch);
    if (anchor) {
      makeTabStop(nodes, anchor);
      viewport.reveal(anchor);
    }
  }

  const nothing = query ? "Nothing here has to do with that topic." : "Nothing has grown here yet.";
  filled(drawing, { viewBox: `${-width / 2} ${-height / 2} ${width} ${height}`, width, height }, [
    oval("base", 16, 7),
    oval("glass", 16),
    oval("agar", 8),
    threads,
    nodes,
    !colonies.length && svg("text", { class: "nothing" }, nothing),
  ]);
  makeTabStop(nodes, nodes[0]);
  narrowWideLabels();
  const options = { width, height, mayScroll: colonies.length > 0, anchor: () => anchor };
  const viewport = createViewport(byId("bench"), drawing, options);
  return { show, focusOn };
}
