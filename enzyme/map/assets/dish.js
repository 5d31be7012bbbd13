// The map: a colony for each entity, with a speck for each note that it has room for.

const LINE_HEIGHT = 14;
const RIM = 26;
const DRAG_PIXELS = 6;
const [LEAST_LEGIBLE_SCALE, SCROLLING_SCALE] = [0.7, 0.9];
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function createDish({ dish, colonies, query }, onSelect) {
  const bench = byId("bench");
  const drawing = byId("dish");
  const [width, height] = [2 * (dish.half_width + RIM), 2 * (dish.half_height + RIM)];
  const threads = svg("g", { class: "threads" });
  const nodes = colonies.map(drawColony);
  let scale = 1;
  let dragged = 0;

  function oval(className, extra, cy = 0) {
    return svg("ellipse", { class: className, cy, rx: dish.half_width + extra, ry: dish.half_height + extra });
  }

  function drawColony(colony, at) {
    const { x, y, radius } = colony.spot;
    const { lines, width: labelWidth } = colony.label;
    const description = `${fullName(colony)}, ${colony.type}, ${counted(colony.frequency, "note")}`;
    return svg(
      "g",
      {
        class: `colony ${colony.type}`,
        transform: `translate(${x} ${y})`,
        role: "button",
        "aria-label": description,
        click: () => dragged < DRAG_PIXELS && onSelect(colony),
        keydown: (event) => onKey(event, at),
      },
      svg("title", {}, description),
      svg("rect", { x: -labelWidth / 2, width: labelWidth, height: radius + LINE_HEIGHT * lines.length }),
      svg("circle", { class: "halo", r: radius + 3 }),
      svg("circle", { class: "body", r: radius }),
      specks(radius, colony.frequency, at),
      lines.map((line, row) => svg("text", { y: radius + LINE_HEIGHT * (row + 1) }, line)),
    );
  }

  function specks(radius, notes, turn) {
    const count = Math.min(notes, Math.ceil(radius ** 2 / 11));
    const size = Math.min(radius / 4.5, (0.46 * radius) / Math.sqrt(count));
    return Array.from({ length: count }, (_, at) => {
      const share = count > 1 ? (at + 0.5) / count : 0;
      const [reach, angle] = [(radius - 1.5 - size) * Math.sqrt(share), turn + at * GOLDEN_ANGLE];
      const [cx, cy] = [reach * Math.cos(angle), reach * Math.sin(angle)];
      return svg("circle", { class: "speck", cx, cy, r: size * (1.1 - 0.45 * share) });
    });
  }

  // The layout could only guess at the reader's font.
  function narrowWideLabels() {
    const lines = nodes.flatMap((node, at) => [...node.querySelectorAll("text")].map((text) => [text, at]));
    for (const [text, at] of lines.filter(([text, at]) => text.getComputedTextLength() > colonies[at].label.width)) {
      filled(text, { textLength: colonies[at].label.width, lengthAdjust: "spacingAndGlyphs" }, []);
    }
  }

  function onKey(event, at) {
    if (event.key === "Enter" || event.key === " ") onSelect(colonies[at]);
    else if (event.key in DIRECTIONS) focusOn(nextAlong(colonies[at], DIRECTIONS[event.key]));
    else return;
    event.preventDefault();
  }

  function nextAlong(from, [right, down]) {
    const cost = ({ spot }) => {
      const [across, below] = [spot.x - from.spot.x, spot.y - from.spot.y];
      const ahead = across * right + below * down;
      return ahead > 0 ? ahead + 2 * Math.abs(across * down - below * right) : Infinity;
    };
    return colonies.reduce((best, colony) => (cost(colony) < cost(best) ? colony : best), from);
  }

  function focusOn(colony) {
    const node = nodes[colonies.indexOf(colony)];
    makeTabStop(nodes, node);
    node.focus();
  }

  const fittingScale = () => Math.min(bench.offsetWidth / width, bench.offsetHeight / height);

  function zoomTo(wanted) {
    const across = (bench.scrollLeft + bench.clientWidth / 2) / bench.scrollWidth;
    const down = (bench.scrollTop + bench.clientHeight / 2) / bench.scrollHeight;
    scale = Math.min(3, Math.max(fittingScale(), wanted));
    filled(drawing, { width: Math.floor(width * scale), height: Math.floor(height * scale) }, []);
    bench.scrollTo(
      across * bench.scrollWidth - bench.clientWidth / 2,
      down * bench.scrollHeight - bench.clientHeight / 2,
    );
  }

  function show(selected, matching) {
    const neighbours = selected ? selected.neighbours.map((at) => colonies[at]) : [];
    colonies.forEach((colony, at) => {
      nodes[at].setAttribute("aria-pressed", colony === selected);
      nodes[at].classList.toggle("neighbour", neighbours.includes(colony));
      nodes[at].classList.toggle("faded", colony !== selected && !matching.includes(colony));
    });
    threads.replaceChildren(
      ...neighbours.map(({ spot }) => svg("line", { x1: selected.spot.x, y1: selected.spot.y, x2: spot.x, y2: spot.y })),
    );
  }

  function reveal(colony) {
    const node = nodes[colonies.indexOf(colony)];
    makeTabStop(nodes, node);
    node.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  const nothing = query ? "Nothing here has to do with that topic." : "Nothing has grown here yet.";
  filled(drawing, { viewBox: `${-width / 2} ${-height / 2} ${width} ${height}` }, [
    oval("base", 16, 7),
    oval("glass", 16),
    oval("agar", 8),
    threads,
    nodes,
    !colonies.length && svg("text", { class: "nothing" }, nothing),
  ]);
  makeTabStop(nodes, nodes[0]);
  narrowWideLabels();
  // On a small screen the dish scrolls, rather than shrink its labels past reading.
  const fit = () => zoomTo(colonies.length && fittingScale() < LEAST_LEGIBLE_SCALE ? SCROLLING_SCALE : 0);
  new ResizeObserver(fit).observe(bench.parentElement);
  byId("zoom-in").addEventListener("click", () => zoomTo(scale * 1.3));
  byId("zoom-out").addEventListener("click", () => zoomTo(scale / 1.3));
  bench.addEventListener("pointermove", (event) => {
    if (event.pointerType !== "mouse" || event.buttons !== 1) return;
    dragged += Math.hypot(event.movementX, event.movementY);
    bench.scrollBy(-event.movementX, -event.movementY);
  });
  for (const kind of ["pointerdown", "click"]) bench.addEventListener(kind, () => (dragged = 0));
  return { show, reveal, focusOn };
}
