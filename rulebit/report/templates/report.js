"use strict";
const table = document.querySelector("#rules table");
const rows = table ? [...table.tBodies[0].rows] : [];
const collator = new Intl.Collator(undefined, { numeric: true });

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
  const body = table.tBodies[0];
  body.replaceChildren(); // moving rows within a long table is slow
  for (const { row } of keyed) body.append(row);
}

function filterBy(text) {
  const wanted = text.trim().toLowerCase();
  for (const row of rows) {
    row.hidden = !`${row.cells[1].textContent} ${row.cells[2].textContent}`.toLowerCase().includes(wanted);
  }
}

for (const heading of document.querySelectorAll("#rules thead th")) {
  heading.addEventListener("click", () => sortBy(heading));
}
document.querySelector("#rules input")?.addEventListener("input", (event) => filterBy(event.target.value));
