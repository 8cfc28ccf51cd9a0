// Regions over their image. A layer is one person's answer: { name, sketch, role }.

const DASHES = [null, "4 5", "1 4"];

function strokeOf(layers, layer) {
  // Dashed, so that a vote which it follows exactly still shows beneath it.
  if (layer.role === "consensus") return { stroke: INK, "stroke-width": 2.5, "stroke-dasharray": "9 7" };
  const index = layers.filter(({ role }) => role !== "consensus").indexOf(layer);
  const dashes = DASHES[Math.floor(index / PALETTE.length) % DASHES.length];
  return { stroke: PALETTE[index % PALETTE.length], "stroke-width": 2, "stroke-dasharray": dashes };
}

const hasOutlines = (layers) => layers.some(({ sketch }) => sketch.outlines?.length);

/** Outlines come in percent; they are drawn in the image's own proportions. */
function inPixels(layers) {
  const [width, height] = layers.find(({ sketch }) => sketch.size)?.sketch.size ?? [100, 100];
  const scaled = ({ sketch }) =>
    (sketch.outlines ?? []).map(([label, flat]) => ({
      label,
      points: Array.from({ length: flat.length / 2 }, (_, i) => [
        (flat[2 * i] * width) / 100,
        (flat[2 * i + 1] * height) / 100,
      ]),
    }));
  return { width, height, shapes: layers.map(scaled) };
}

function boundsOf(shapes) {
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const [x, y] of shapes.flatMap(({ points }) => points)) {
    [left, top, right, bottom] = [Math.min(left, x), Math.min(top, y), Math.max(right, x), Math.max(bottom, y)];
  }
  return { left, top, right, bottom };
}

/** A view box of 3 by 2 around all regions, with a margin. */
function closeUp({ width, shapes }) {
  const { left, top, right, bottom } = boundsOf(shapes.flat());
  const across = 0.04 * width + 1.15 * Math.max(right - left, 1.5 * (bottom - top));
  return [(left + right - across) / 2, (top + bottom - across / 1.5) / 2, across, across / 1.5];
}

function layerGroup(layers, layer, shapes, weight) {
  const stroke = strokeOf(layers, layer);
  const paths = (style, widen) =>
    shapes.map(({ label, points }) => {
      const width = weight * (stroke["stroke-width"] + widen + (points.length === 1 ? 7 : 0));
      const title = svg("title", {}, label ? `${layer.name}: ${label}` : layer.name);
      return svg("path", { d: `M${points.join("L")}Z`, fill: "none", ...style, "stroke-width": width }, title);
    });
  // The white edge keeps a line visible on a dark photograph.
  return svg(
    "g",
    { "data-role": layer.role },
    paths({ ...stroke, stroke: "#fff", opacity: 0.55 }, 1.5),
    paths(stroke, 0),
  );
}

/** A row's small picture, or nothing if there is neither an outline nor an image. */
function thumbnail(layers, image) {
  const error = ({ target }) => target.remove();
  if (!hasOutlines(layers)) return image ? h("img", { class: "drawing", src: image, alt: "", error }) : null;
  const frame = inPixels(layers);
  const { width, height } = frame;
  return svg(
    "svg",
    { class: "drawing", viewBox: closeUp(frame).join(" "), "aria-hidden": "true" },
    image && svg("image", { href: image, width, height, preserveAspectRatio: "none", error }),
    layers.map((layer, index) => layerGroup(layers, layer, frame.shapes[index], 0.5)).reverse(),
  );
}

/** Each label above its shape. A hole's outline lies inside another of its label, and gets none. */
function labelTags(shapes, view) {
  const size = Math.max(view[2] / 55, view[3] / 40);
  const boxes = shapes.map((shape) => ({ label: shape.label, ...boundsOf([shape]) }));
  const inside = (a, b) => a.left > b.left && a.right < b.right && a.top > b.top && a.bottom < b.bottom;
  const outer = boxes.filter((box) => !boxes.some((other) => other.label === box.label && inside(box, other)));
  return outer.map(({ label, left, right, top }) =>
    svg("text", { x: (left + right) / 2, y: Math.max(top - size / 2, view[1] + size), "font-size": size }, label),
  );
}

function scene(layers, image) {
  const frame = inPixels(layers);
  const { width, height, shapes } = frame;
  const groups = layers.map((layer, index) => layerGroup(layers, layer, shapes[index], 1));
  const tags = svg("g");
  const note = h("p", { class: "caption" }, !image && "The image is shown only where Label Studio itself serves it.");
  const failed = ({ target }) => {
    target.remove();
    note.textContent =
      "Label Studio did not send the image. It does so only to a browser that is logged in to it, on a page of the same site.";
  };
  const picture = svg(
    "svg",
    { class: "drawing", role: "img", "aria-label": "The outlines of each annotator and of the consensus" },
    svg("rect", { class: "frame", width, height }),
    image && svg("image", { href: image, width, height, preserveAspectRatio: "none", error: failed }),
    groups.toReversed(), // the consensus on top
    tags,
  );
  // An example of one person's mistake opens with their outlines and the consensus alone.
  const focused = layers.some(({ role }) => role === "own");
  const boxes = layers.map(({ role }) => h("input", { type: "checkbox", checked: !focused || role !== "vote" }));
  const zoom = h("input", { type: "checkbox", checked: !image });

  function update() {
    const view = zoom.checked ? closeUp(frame) : [0, 0, width, height];
    picture.setAttribute("viewBox", view.join(" "));
    groups.forEach((group, index) => (group.style.display = boxes[index].checked ? "" : "none"));
    // More than one layer's labels would cover each other.
    const named = shapes[boxes.findIndex((box) => box.checked)] ?? [];
    tags.replaceChildren(...labelTags(named, view));
  }

  const entry = (layer, index) =>
    h(
      "label",
      {},
      boxes[index],
      svg(
        "svg",
        { width: 26, height: 8 },
        svg("path", { d: "M0 4H26", ...strokeOf(layers, layer), "stroke-width": 3 }),
      ),
      h("span", { class: layer.role, title: layer.name }, shortName(layer.name)),
      h("span", { class: "muted" }, layer.sketch.text),
    );
  const zooming = h("label", { class: "zoom" }, zoom, "Zoom to the regions");
  update();
  return h(
    "div",
    { class: "scene" },
    picture,
    h("div", { class: "layers", input: update }, layers.map(entry), zooming, note),
  );
}
