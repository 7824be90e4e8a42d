// The picture with its layers, zoom and pan.

const byId = (id) => document.getElementById(id);
const stage = byId("stage");
let viewBox = [0, 0, 1, 1];
let whole = [1, 1];

function svg(name, attributes, parent) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return parent.appendChild(element);
}

function setView(box) {
  viewBox = box;
  stage.setAttribute("viewBox", box.join(" "));
}

function zoom(factor, x = viewBox[0] + viewBox[2] / 2, y = viewBox[1] + viewBox[3] / 2) {
  const [left, top, width, height] = viewBox;
  const side = Math.max(width, height);
  const scale = Math.min(Math.max(side / factor, 40), 2 * Math.max(...whole)) / side;
  setView([x - (x - left) * scale, y - (y - top) * scale, width * scale, height * scale]);
}

function pan(dx, dy) {
  const pixel = 1 / stage.getScreenCTM().a;
  setView([viewBox[0] + dx * pixel, viewBox[1] + dy * pixel, viewBox[2], viewBox[3]]);
}

const fit = () => setView([0, 0, ...whole]);

function jumpTo(quads) {
  const [xs, ys] = [0, 1].map((axis) => quads.flat().map((point) => point[axis]));
  const [left, top, right, bottom] = [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
  const margin = Math.max(0.1 * Math.max(...whole), 0.15 * (right - left));
  setView([left - margin, top - margin, right - left + 2 * margin, bottom - top + 2 * margin]);
}

// `things` holds the rows of each layer; each gets its polygons.
function drawStage(reading, picture, things) {
  whole = [reading.width, reading.height];
  stage.replaceChildren();
  if (picture) svg("image", { href: picture, width: whole[0], height: whole[1], preserveAspectRatio: "none" }, stage);
  for (const [layer, rows] of Object.entries(things)) {
    const parent = svg("g", { class: layer }, stage);
    for (const row of rows) {
      for (const quad of row.quads) {
        const polygon = svg("polygon", { points: quad.join(" "), class: row.colour == null ? "" : "grouped" }, parent);
        if (row.colour != null) polygon.style.setProperty("--colour", `hsl(${(row.colour * 222.5) % 360} 100% 68%)`);
        polygon.row = row;
      }
    }
  }
  svg("g", { class: "lit" }, stage);
}

function light(quads) {
  const lit = stage.querySelector(".lit");
  lit.replaceChildren();
  for (const quad of quads) svg("polygon", { points: quad.join(" ") }, lit);
}

// The quad, cut out and turned level.
function crop(image, quad) {
  const [a, b, c, d] = quad;
  const height = 1.3 * Math.hypot(d[0] - a[0], d[1] - a[1]) || 1;
  const canvas = document.createElement("canvas");
  canvas.height = 56;
  canvas.width = Math.min(Math.max(56 * (Math.hypot(b[0] - a[0], b[1] - a[1]) / height + 0.3), 16), 600);
  const context = canvas.getContext("2d");
  context.translate(canvas.width / 2, 28);
  context.scale(56 / height, 56 / height);
  context.rotate(-Math.atan2(b[1] - a[1], b[0] - a[0]));
  context.drawImage(image, -(a[0] + c[0]) / 2, -(a[1] + c[1]) / 2, ...whole);
  return canvas;
}

const pointers = new Map();
let dragged = 0;
const inPicture = (event) => new DOMPoint(event.clientX, event.clientY).matrixTransform(stage.getScreenCTM().inverse());
const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) || 1;

stage.addEventListener("pointerdown", (event) => {
  pointers.set(event.pointerId, event);
  dragged = 0;
});
addEventListener("pointermove", (event) => {
  const last = pointers.get(event.pointerId);
  if (!last) return;
  const other = [...pointers.values()].find((pointer) => pointer !== last);
  if (other) {
    const centre = inPicture(other);
    zoom(apart(event, other) / apart(last, other), centre.x, centre.y);
  } else {
    pan(last.clientX - event.clientX, last.clientY - event.clientY);
  }
  dragged += apart(event, last);
  pointers.set(event.pointerId, event);
});
for (const type of ["pointerup", "pointercancel"]) addEventListener(type, (event) => pointers.delete(event.pointerId));
stage.addEventListener("wheel", (event) => {
  event.preventDefault();
  const centre = inPicture(event);
  zoom(1.0015 ** -event.deltaY, centre.x, centre.y);
}, { passive: false });

const KEYS = {
  ArrowLeft: () => pan(-60, 0), ArrowRight: () => pan(60, 0), ArrowUp: () => pan(0, -60), ArrowDown: () => pan(0, 60),
  "+": () => zoom(1.4), "=": () => zoom(1.4), "-": () => zoom(1 / 1.4), 0: fit,
};
stage.addEventListener("keydown", (event) => {
  if (!KEYS[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  KEYS[event.key]();
});
byId("zoom-in").onclick = KEYS["+"];
byId("zoom-out").onclick = KEYS["-"];
byId("zoom-fit").onclick = fit;

function showLayers() {
  for (const box of byId("layers").querySelectorAll("input")) stage.classList.toggle(box.value, box.checked);
}
byId("layers").onchange = showLayers;
showLayers();
