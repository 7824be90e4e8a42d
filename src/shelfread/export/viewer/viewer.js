// Ties the picture, the tables and the controls together.

const PAGE_OF_ROWS = 200;
const pages = [];
let current, image, chosen, chosenNow;
let kind = "words";
let sorting = {};
let limit = PAGE_OF_ROWS;
let unsaved = false;

// A page is parsed when first needed, so that a large report opens at once.
function addPage(name, loadReading, loadPicture) {
  let reading;
  pages.push({ name, get reading() { return (reading ??= loadReading()); }, get picture() { return loadPicture(); } });
  byId("pages").add(new Option(name));
  return pages.at(-1);
}

function showPage(page) {
  current = page;
  byId("pages").selectedIndex = pages.indexOf(page);
  image = Object.assign(new Image(), page.picture ? { src: page.picture } : {});
  const flaws = page.reading.flaws.map((flaw) => `This picture is too ${flaw} to trust.`);
  byId("notice").textContent = [...flaws, page.reading.error ?? "", page.picture ? "" : "The picture is missing."].join(" ").trim();
  redraw();
  fit();
}

function redraw() {
  const things = Object.fromEntries(["products", "prices", "words"].map((layer) => [layer, rowsOf(current, layer)]));
  drawStage(current.reading, current.picture, things);
  choose(null);
  refreshStage();
}

const query = () => folded(byId("search").value).split(/\s+/).filter(Boolean);
const cellsOf = (row) => (query().length && pages.length > 1 ? [...row.cells, row.page.name] : row.cells);

function filter() {
  const [least, parts] = [Number(byId("least").value), query()];
  return (row) => row.confidence >= least && matches(row, parts);
}

function refreshStage() {
  const passes = filter();
  for (const polygon of stage.querySelectorAll("polygon")) {
    if (polygon.row) polygon.classList.toggle("faint", !passes(polygon.row));
  }
}

function listed(among) {
  const rows = among.flatMap((page) => rowsOf(page, kind)).filter(filter());
  const cell = (row) => row.cells[sorting.column] ?? (sorting.column < row.cells.length ? "" : row.page.name);
  return sorting.sign ? rows.sort((a, b) => sorting.sign * compare(cell(a), cell(b))) : rows;
}

function refreshTable() {
  for (const button of byId("kinds").children) button.ariaPressed = button.value === kind;
  byId("least-shown").textContent = Number(byId("least").value).toFixed(2);
  const everywhere = query().length > 0 && pages.length > 1;
  const rows = listed(everywhere ? pages : current ? [current] : []);
  fillTable([...TABLES[kind].columns, ...(everywhere ? ["Picture"] : [])], rows.slice(0, limit), sorting, cellsOf);
  byId("more").hidden = rows.length <= limit;
  byId("status").textContent = current ? `${rows.length} ${kind}${everywhere ? " in all pictures" : ""}` : "No picture yet.";
}

async function preview(row) {
  chosenNow = row;
  const quads = row?.copies?.map((word) => word.quad) ?? row?.quads ?? [];
  light(quads);
  const count = quads.length > 1 ? ` ×${quads.length}` : "";
  if (row) byId("caption").textContent = `${row.cells[0]}${count}, confidence ${row.confidence}`;
  else byId("caption").textContent = "Point at a word, or choose one in the table, to see its copies.";
  byId("correct").hidden = !row?.word || row !== chosen;
  byId("crops").replaceChildren();
  if (!image.src || !row) return;
  await image.decode();
  if (chosenNow === row) byId("crops").replaceChildren(...quads.slice(0, 30).map((quad) => crop(image, quad)));
}

function choose(row) {
  if (row && row.page !== current) showPage(row.page);
  chosen = row;
  preview(row);
}

function askCorrection() {
  if (!chosen?.word) return;
  byId("corrected").value = chosen.word.text;
  byId("fix-all").hidden = chosen.copies.length < 2;
  byId("correction").showModal();
  byId("corrected").select();
}

function correct(words) {
  const text = byId("corrected").value.trim();
  const { word: first } = chosen;
  for (const word of words) {
    const leaves = words.length === 1 && text !== word.text;
    Object.assign(word, { text, confidence: 1, corrected: true, group: leaves ? null : word.group });
  }
  current.rows = {};
  unsaved = true;
  byId("correction").close();
  redraw();
  refreshTable();
  choose(rowsOf(current, "words").find((row) => row.word === first));
  [...byId("table").tBodies[0].rows].find((line) => line.row.copies?.includes(first))?.querySelector("button").focus();
}

const rowAt = (event) => event.target.row ?? event.target.closest("tr")?.row;
for (const area of [stage, byId("table")]) {
  area.addEventListener("pointerover", (event) => current && preview(rowAt(event)?.page === current ? rowAt(event) : chosen));
  area.addEventListener("pointerleave", () => current && preview(chosen));
  area.addEventListener("dblclick", askCorrection);
}
stage.addEventListener("click", (event) => current && dragged < 6 && choose(rowAt(event)));
byId("table").addEventListener("click", (event) => {
  const [row, column] = [rowAt(event), event.target.closest("th")?.cellIndex];
  if (row) {
    choose(row);
    jumpTo(row.quads);
  } else if (column != null) {
    sorting = { column, sign: sorting.column === column ? -sorting.sign : 1 };
    refreshTable();
  }
});
byId("table").addEventListener("keydown", (event) => {
  const line = event.target.closest("tbody tr");
  const next = { ArrowDown: line?.nextSibling, ArrowUp: line?.previousSibling }[event.key];
  if (next) {
    event.preventDefault();
    next.querySelector("button").focus();
  } else if (line && event.key === "F2") {
    choose(line.row);
    askCorrection();
  }
});

byId("pages").onchange = (event) => {
  showPage(pages[event.target.selectedIndex]);
  refreshTable();
};
byId("search").oninput = byId("least").oninput = () => {
  limit = PAGE_OF_ROWS;
  refreshStage();
  refreshTable();
};
byId("kinds").onclick = (event) => {
  if (!event.target.value) return;
  [kind, sorting, limit] = [event.target.value, {}, PAGE_OF_ROWS];
  refreshTable();
};
byId("more").onclick = () => {
  limit += 5 * PAGE_OF_ROWS;
  refreshTable();
};
byId("correct").onclick = askCorrection;
byId("fix-one").onclick = () => correct([chosen.word]);
byId("fix-all").onclick = () => correct(chosen.copies);
byId("fix-none").onclick = () => byId("correction").close();
byId("corrected").onkeydown = (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  correct([chosen.word]);
};
byId("save-csv").onclick = () => saveCsv(kind, listed(pages));
byId("save-labels").onclick = () => {
  saveLabels(pages);
  unsaved = false;
};
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

for (const data of document.querySelectorAll("script.page")) {
  addPage(data.dataset.name, () => JSON.parse(data.textContent), () => data.nextElementSibling.textContent);
}
if (pages.length) showPage(pages[0]);
refreshTable();
