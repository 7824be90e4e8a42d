// The rows of each table. A row has its cells, its quads in the picture, and its confidence.

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

function copiesIn(reading) {
  const copies = new Map();
  for (const word of reading.words) {
    if (word.group != null && word.text) copies.set(word.group, [...(copies.get(word.group) ?? []), word]);
  }
  return copies;
}

const TABLES = {
  words: {
    columns: ["Text", "Confidence", "Copies"],
    rows(reading) {
      const copies = copiesIn(reading);
      return reading.words.filter((word) => word.text).map((word) => {
        const all = copies.get(word.group) ?? [word];
        const cells = [word.text, word.confidence, all.length];
        return { cells, quads: [word.quad], confidence: word.confidence, colour: word.group, word, copies: all };
      });
    },
  },
  groups: {
    columns: ["Text", "Copies"],
    rows: (reading) => [...copiesIn(reading).values()].map((copies) => {
      const word = copies.reduce((best, other) => (other.confidence > best.confidence ? other : best));
      const quads = copies.map((copy) => copy.quad);
      return { cells: [word.text, copies.length], quads, confidence: word.confidence, word, copies };
    }),
  },
  prices: {
    columns: ["Amount", "Currency", "For", "Label", "Confidence"],
    rows: (reading) => reading.prices.map((price) => ({
      cells: [price.amount, price.currency, price.per ?? price.quantity, price.label, price.confidence],
      quads: [price.tag],
      confidence: price.confidence,
    })),
  },
  products: {
    columns: ["Name", "Row", "Facings", "Price", "Confidence"],
    rows: (reading) => reading.products.map((product, colour) => ({
      cells: [product.name, product.row, product.facings.length, reading.prices[product.price]?.amount, product.confidence],
      quads: product.facings,
      confidence: product.confidence,
      colour,
    })),
  },
};

function rowsOf(page, kind) {
  page.rows ??= {};
  page.rows[kind] ??= TABLES[kind].rows(page.reading).map((row) => Object.assign(row, { page }));
  return page.rows[kind];
}

function matches(row, query) {
  row.searched ??= folded(row.cells.filter((cell) => typeof cell === "string").join(" "));
  return query.every((part) => row.searched.includes(part));
}

const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });
const compare = (a, b) => Number(a) - Number(b) || collator.compare(a ?? "", b ?? "");

function fillTable(columns, rows, sorting, cellsOf) {
  const [head, body] = byId("table").children;
  if (head.dataset.columns !== columns.join()) {
    head.dataset.columns = columns.join();
    head.replaceChildren();
    head.insertRow().append(...columns.map((name) => {
      const cell = Object.assign(document.createElement("th"), { scope: "col" });
      cell.append(Object.assign(document.createElement("button"), { textContent: name }));
      return cell;
    }));
  }
  for (const cell of head.rows[0].cells) {
    cell.ariaSort = cell.cellIndex !== sorting.column ? null : sorting.sign > 0 ? "ascending" : "descending";
  }
  body.replaceChildren();
  for (const row of rows) {
    const line = Object.assign(body.insertRow(), { row });
    const [first, ...rest] = cellsOf(row);
    line.insertCell().append(Object.assign(document.createElement("button"), { textContent: first }));
    for (const cell of rest) line.insertCell().textContent = cell ?? "";
  }
}
