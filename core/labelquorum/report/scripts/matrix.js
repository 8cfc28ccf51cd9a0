// Matrices are tables rather than pictures, so that they can be searched, copied and read aloud.

// With fewer shared tasks, a pair's agreement is mostly luck, and its cell stays uncoloured.
const THIN = 10;

/** `shade` runs from 0 to 1; null leaves the cell uncoloured. */
function heatCell({ share, count, shade, title, colour }) {
  const strength = Math.round(5 + 95 * shade * shade);
  const style = shade == null ? null : `background: color-mix(in srgb, ${colour} ${strength}%, white)`;
  const tone = shade == null ? "thin" : strength > 80 ? "dark" : null;
  return h("td", { class: tone, style, title }, percent(share), h("small", {}, commas(count)));
}

function matrixTable(rows, columns, cells, caption) {
  const name = (scope) => (text) => h("th", { scope, title: text }, h("span", {}, text));
  const upright = columns.some((text) => text.length > (columns.length > 5 ? 4 : 10));
  const line = (i) => columns.map((_, j) => cells.get(`${i} ${j}`) ?? h("td"));
  const head = h("thead", {}, h("tr", {}, h("th"), columns.map(name("col"))));
  const lines = rows.map((text, i) => h("tr", {}, name("row")(text), line(i)));
  const table = h("table", { class: upright ? "matrix upright" : "matrix" }, head, h("tbody", {}, lines));
  return h("div", { class: "scroll" }, table, caption && h("p", { class: "caption" }, caption));
}

function confusionMatrix({ names, cells, of }) {
  const drawn = new Map();
  for (const [row, column, share, count] of cells) {
    const title = `Others: ${names[row]}. Given: ${names[column]}.`;
    // Mistakes are shaded on a steeper scale, since one in five is already many.
    const shade = row === column ? share : Math.min(0.8, Math.sqrt(share));
    drawn.set(`${row} ${column}`, heatCell({ share, count, shade, title, colour: row === column ? BLUE : VERMILION }));
  }
  return matrixTable(
    names,
    names,
    drawn,
    of > names.length && `The ${names.length} most used of ${commas(of)} labels.`,
  );
}

function pairMatrix({ names, cells }) {
  const drawn = new Map();
  for (const [first, second, share, count] of cells) {
    const title = `${names[first]} and ${names[second]}: ${counted(count, "shared task")}`;
    const cell = { share, count, shade: count < THIN ? null : share, title, colour: BLUE };
    drawn.set(`${first} ${second}`, heatCell(cell)).set(`${second} ${first}`, heatCell(cell));
  }
  const thin = cells.some((cell) => cell[3] < THIN);
  const caption = `Under ${THIN} shared tasks, a cell has no colour. With hardly any, it may be blank.`;
  const letters = names.map((_, index) => String.fromCharCode(65 + index));
  const rows = names.map((name, index) => `${clipped(shortName(name), 20)} · ${letters[index]}`);
  return matrixTable(rows, letters, drawn, thin && caption);
}
