// A table that sorts, filters and pages. Only one page of rows is ever in the document.

const PAGE_ROWS = 10;
const PRINTED_ROWS = 25;

/** A labelled drop-down. `options` are [text, value] pairs; `current()` gives the chosen value. */
function chooser(label, options, chosen = 0) {
  const select = h(
    "select",
    {},
    options.map(([text], index) => h("option", { selected: index === chosen }, text)),
  );
  return { element: h("label", {}, label, select), current: () => options[select.selectedIndex][1] };
}

function searchBox(placeholder) {
  const input = h("input", { type: "search", placeholder });
  return { element: h("label", {}, "Find", input), current: () => input.value.trim().toLowerCase() };
}

function compareCells(first, second, direction) {
  if (first == null || second == null) return (first == null) - (second == null);
  const order = typeof first === "string" ? first.localeCompare(second, "en", { numeric: true }) : first - second;
  return direction * order;
}

/**
 * `columns` have a `title`, a `cell(row, rows)` and, if they sort, a `key(row)`.
 * `rows()` gives the rows that pass the `filters`, in their default order.
 */
function pagedTable(container, { noun, filters, columns, rows }) {
  let page = 0;
  let sorted = null;
  let direction = 1;
  const body = h("tbody");
  const status = h("p", { role: "status" });
  const previous = h("button", { click: () => draw(page - 1) }, "Previous");
  const next = h("button", { click: () => draw(page + 1) }, "Next");
  const heads = columns.map((column) =>
    h(
      "th",
      { scope: "col", class: column.class },
      column.key ? h("button", { class: "link", click: () => sortBy(column) }, column.title) : column.title,
    ),
  );

  function sortBy(column) {
    direction = sorted === column ? -direction : 1;
    sorted = column;
    heads.forEach((head) => head.removeAttribute("aria-sort"));
    heads[columns.indexOf(column)].setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    draw(0);
  }

  function draw(wanted, size = PAGE_ROWS) {
    page = wanted;
    const all = rows();
    if (sorted) all.sort((a, b) => compareCells(sorted.key(a), sorted.key(b), direction));
    const start = page * PAGE_ROWS;
    const shown = all.slice(start, start + size);
    const line = (row) =>
      h(
        "tr",
        {},
        columns.map((column) => h("td", { class: column.class }, column.cell(row, all))),
      );
    body.replaceChildren(...shown.map(line));
    status.textContent = all.length
      ? `${commas(start + 1)} to ${commas(start + shown.length)} of ${counted(all.length, noun)}`
      : `No ${noun} matches.`;
    previous.hidden = next.hidden = all.length <= PAGE_ROWS;
    previous.disabled = page === 0;
    next.disabled = start + size >= all.length;
  }

  container.append(
    h(
      "div",
      { class: "filters", input: () => draw(0) },
      filters.map((filter) => filter && filter.element),
    ),
    h("div", { class: "scroll" }, h("table", {}, h("thead", {}, h("tr", {}, heads)), body)),
    h("div", { class: "pager" }, status, previous, next),
  );
  addEventListener("beforeprint", () => draw(page, PRINTED_ROWS));
  addEventListener("afterprint", () => draw(page));
  draw(0);
}
