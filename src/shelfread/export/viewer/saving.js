// Downloads: a table as CSV, and the words with their corrections as labels.

const patterns = JSON.parse(byId("patterns").textContent);
const [FORMULA, RESHAPED] = [new RegExp(patterns.formula), new RegExp(patterns.reshaped)];
const TRUSTED = 0.9; // a word that nobody corrected becomes a label from this confidence; below, it is ignored

function download(name, type, lines) {
  const href = URL.createObjectURL(new Blob(lines, { type }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  const text = RESHAPED.test(value) ? `="${value}"` : FORMULA.test(value) ? `'${value}` : value;
  return `"${text.replaceAll('"', '""')}"`;
}

function saveCsv(kind, rows) {
  const table = [["Picture", ...TABLES[kind].columns], ...rows.map((row) => [row.page.name, ...row.cells])];
  download(`${kind}.csv`, "text/csv", ["\ufeff", ...table.map((cells) => cells.map(csvCell).join() + "\r\n")]);
}

function saveLabels(pages) {
  const lines = pages.map((page) => {
    const words = page.reading.words.filter((word) => word.text).map(({ quad, text, confidence, corrected }) => (
      { quad, text, ignore: confidence < TRUSTED, corrected: Boolean(corrected) }
    ));
    return JSON.stringify({ image: page.name, words }) + "\n";
  });
  download("labels.jsonl", "application/jsonl", lines);
}
