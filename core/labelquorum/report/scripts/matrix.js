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

function matrixTable(names, cells, caption) {
  const name = (text, scope) => h("th", { scope, title: text }, h("span", {}, text));
  const upright = names.length > 5 && names.some((text) => text.length > 4);
  const row = (text, i) =>
    h(
      "tr",
      {},
      name(text, "row"),
      names.map((_, j) => cells.get(`${i} ${j}`) ?? h("td")),
    );
  return h(
    "div",
    { class: "scroll" },
    h(
      "table",
      { class: upright ? "matrix upright" : "matrix" },
      h(
        "thead",
        {},
        h(
          "tr",
          {},
          h("th"),
          names.map((text) => name(text, "col")),
        ),
      ),
      h("tbody", {}, names.map(row)),
    ),
    caption && h("p", { class: "caption" }, caption),
  );
}

function confusionMatrix({ names, cells, of }) {
  const drawn = new Map();
  for (const [row, column, share, count] of cells) {
    const title = `Others: ${names[row]}. Given: ${names[column]}.`;
    // Mistakes are shaded on a steeper scale, since one in five is already many.
    const shade = row === column ? share : Math.min(0.8, Math.sqrt(share));
    drawn.set(`${row} ${column}`, heatCell({ share, count, shade, title, colour: row === column ? BLUE : VERMILION }));
  }
  return matrixTable(names, drawn, of > names.length && `The ${names.length} most used of ${commas(of)} labels.`);
}

function pairMatrix({ names, cells }) {
  const drawn = new Map();
  for (const [first, second, share, count] of cells) {
    const title = `${names[first]} and ${names[second]}: ${counted(count, "shared task")}`;
    const cell = { share, count, shade: count < THIN ? null : share, title, colour: BLUE };
    drawn.set(`${first} ${second}`, heatCell(cell)).set(`${second} ${first}`, heatCell(cell));
  }
  const thin = cells.some((cell) => cell[3] < THIN);
  const caption = `Pairs with fewer than ${THIN} shared tasks are not coloured; those with hardly any may be blank.`;
  return matrixTable(names, drawn, thin && caption);
}
