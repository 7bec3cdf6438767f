// For each page of a table, Chromium keeps a copy of the measures of all its rows: gigabytes, for a long one.
// So its body is laid out as many short tables with the same columns. The head and foot still repeat.

const MOST_ROWS_IN_ONE_PIECE = 5000;
const STRIPES = 12;  // a piece begins at a multiple of this, so that rules for every nth row still hold
const ROWS_OF_A_PIECE = 10 * STRIPES;

function divideLongTables() {
  for (const table of document.querySelectorAll("table")) {
    const isLong = table.rows.length > MOST_ROWS_IN_ONE_PIECE && table.tBodies.length;
    if (isLong && getComputedStyle(table).display === "table") divideTable(table);
  }
}

function divideTable(table) {
  const rows = [...table.rows], count = rows.reduce((most, row) => Math.max(most, row.childElementCount), 0);
  const isPlain = cell => cell.colSpan === 1 && rectOf(cell).width;
  const model = rows.find(row => row.childElementCount === count && [...row.children].every(isPlain));
  if (!model) return;
  const columns = document.createElement("colgroup"), cells = [...model.children].map(rectOf);
  for (const cell of cells) {
    force(columns.appendChild(document.createElement("col")), {width: pixels(table, cell.width)});
  }
  const style = getComputedStyle(table), first = getComputedStyle(model.firstElementChild);
  const [across, down] = style.borderCollapse === "collapse"
    ? [parseFloat(first.borderLeftWidth) / 2, parseFloat(first.borderTopWidth)]
    : [0, -1].map(at => parseFloat(style.borderSpacing.split(" ").at(at)));
  const width = pixels(table, rectOf(table).width);

  const pieces = [...table.tBodies].filter(isShown).flatMap(piecesOf);
  for (const piece of pieces) {
    const ownColumns = columns.cloneNode(true), unseen = piece.querySelector(":scope > [data-unseen]");
    unseen ? unseen.replaceWith(ownColumns) : piece.append(ownColumns);
    // It lies in the first column, and reaches over the others. Its edges overlap those of its neighbours.
    force(piece, {
      display: "table", "table-layout": "fixed", width: "0",
      "margin-inline-start": `${-across}px`, "margin-top": `${-down}px`,
    });
  }
  for (const own of table.querySelectorAll(":scope > colgroup")) own.remove();
  table.append(columns);
  table.dataset.recast = "";
  force(table, {"table-layout": "fixed", "box-sizing": "border-box", width});
}

function piecesOf(body) {
  const rows = [...body.rows], starts = [];
  let spanned = 0, last = 0;
  rows.forEach((row, index) => {
    if (index - last >= ROWS_OF_A_PIECE && index % STRIPES === 0 && index >= spanned) starts.push(last = index);
    for (let cell = row.firstElementChild; cell; cell = cell.nextElementSibling) {
      spanned = Math.max(spanned, index + (cell.rowSpan || rows.length));
    }
  });
  // Unseen rows keep a piece's own from being taken for the table's first or last.
  const unseen = () => {
    const row = document.createElement("tr");
    row.dataset.unseen = "";
    force(row, {display: "none"});
    return row;
  };
  const pieces = [body];
  starts.forEach((start, index) => {
    const piece = body.cloneNode(false);
    piece.append(...Array.from({length: STRIPES}, unseen));
    for (const row of rows.slice(start, starts[index + 1])) piece.append(row);
    pieces.at(-1).append(unseen());
    pieces.at(-1).after(piece);
    pieces.push(piece);
  });
  return pieces;
}
