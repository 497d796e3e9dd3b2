"use strict";
const body = document.querySelector("#rules tbody");
const firstRows = [...(body?.rows ?? [])];
const more = document.querySelector("#more");
const collator = new Intl.Collator(undefined, { numeric: true });
const words = new Map(); // by row: reading them from a long table at each key would lag
let rows = firstRows.concat([...(body?.querySelector("template")?.content.children ?? [])]);
let wanted = "";

function wordsOf(row) {
  if (!words.has(row)) words.set(row, `${row.cells[1].textContent} ${row.cells[2].textContent}`.toLowerCase());
  return words.get(row);
}

function show(most = firstRows.length) {
  const found = wanted ? rows.filter((row) => wordsOf(row).includes(wanted)) : rows;
  body.replaceChildren(); // moving rows within a long table is slow
  for (const row of found.slice(0, most)) body.append(row);
  if (!more) return;
  more.hidden = found.length <= most;
  more.firstChild.textContent = `${most.toLocaleString("en")} of ${found.length.toLocaleString("en")} rules are shown.`;
}

function sortBy(heading) {
  const isText = heading.classList.contains("text");
  const descending = heading.hasAttribute("aria-sort") ? heading.getAttribute("aria-sort") === "ascending" : !isText;
  const keyed = rows.map((row) => {
    const cell = row.cells[heading.cellIndex];
    const text = cell.dataset.key ?? cell.textContent;
    return { row, key: isText ? text : parseFloat(text.replaceAll(",", "")) };
  });
  const compare = isText ? collator.compare : (a, b) => a - b;
  // A rule with no figure goes last in either direction.
  keyed.sort((a, b) => Number.isNaN(a.key) - Number.isNaN(b.key) || (descending ? -1 : 1) * compare(a.key, b.key));
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  rows = keyed.map(({ row }) => row);
  show();
}

for (const heading of document.querySelectorAll("#rules thead th")) {
  heading.addEventListener("click", () => sortBy(heading));
}
document.querySelector("#rules input")?.addEventListener("input", (event) => {
  wanted = event.target.value.trim().toLowerCase();
  show();
});
more?.querySelector("button").addEventListener("click", () => show(body.rows.length + firstRows.length));
