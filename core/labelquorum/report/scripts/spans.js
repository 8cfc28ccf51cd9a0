// Spans: highlighted in their text, or laid along a line where they are times or frames.

// Unmarked text that is kept on each side of a span, in characters.
const CONTEXT = 45;

const stretchesOf = (layers) => layers.flatMap(({ sketch }) => sketch.stretches ?? []);

function highlighter(layers) {
  const labels = [...new Set(stretchesOf(layers).map(([label]) => label))].sort();
  return (label) => {
    const colour = PALETTE[labels.indexOf(label) % PALETTE.length];
    return `background: ${colour}33; box-shadow: inset 0 -2px ${colour}`;
  };
}

/**
 * Gives a function that marks one layer's spans in the text. All layers are cut at the same places and skip the
 * same unmarked passages, so that they can be read against each other. Offsets count code points.
 */
function textMarker(text, layers) {
  const letters = Array.from(text);
  const all = stretchesOf(layers);
  const style = highlighter(layers);
  const ends = all.flatMap(([, start, end]) => [start, end]).filter((offset) => offset < letters.length);
  const cuts = [...new Set([0, ...ends, letters.length])].sort((a, b) => a - b);
  const over = (stretches, from) => stretches.filter(([, start, end]) => start <= from && from < end);
  const pieces = cuts.slice(1).map((to, index) => {
    const from = cuts[index];
    const part = (start, end) => letters.slice(start, end).join("");
    const skip = to - from > 3 * CONTEXT && !over(all, from).length;
    const before = from > 0 ? part(from, from + CONTEXT) : "";
    const after = to < letters.length ? part(to - CONTEXT, to) : "";
    return { from, to, words: skip ? `${before} […] ${after}` : part(from, to) };
  });
  return ({ stretches = [] }) =>
    pieces.map(({ from, to, words }) => {
      const covering = over(stretches, from);
      if (!covering.length) return words;
      const tags = covering.filter(([, , end]) => end === to).map(([label]) => h("small", {}, label));
      return h(
        "mark",
        { style: style(covering[0][0]), title: covering.map(([label]) => label).join(", ") },
        words,
        tags,
      );
    });
}

/** Gives a function that lays one layer's spans along a line, on a scale that all layers share. */
function laneMarker(layers) {
  const all = stretchesOf(layers);
  const style = highlighter(layers);
  const first = all.reduce((least, [, start]) => Math.min(least, start), Infinity);
  const length = all.reduce((most, [, , end]) => Math.max(most, end), -Infinity) - first || 1;
  const mark = ([label, start, end]) => {
    const place = `left: ${(100 * (start - first)) / length}%; width: ${(100 * (end - start)) / length}%`;
    const words = `${label} ${+start.toFixed(2)}–${+end.toFixed(2)}`;
    return h("mark", { style: `${place}; ${style(label)}`, title: words }, words);
  };
  return ({ stretches = [] }) => h("div", { class: "lane" }, stretches.map(mark));
}
