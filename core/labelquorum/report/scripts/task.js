// One task: who answered what.

const taskView = document.getElementById("task-view");

/** `person` is the annotator whose vote is being looked at, if any. */
function layersOf(panel, person) {
  const vote = (name, index) => ({ name, sketch: panel.votes[index], role: name === person ? "own" : "vote" });
  return [
    ...(panel.consensus ? [{ name: "Consensus", sketch: panel.consensus, role: "consensus" }] : []),
    ...(panel.references ?? []).map(([name, sketch]) => ({ name, sketch, role: "reference" })),
    ...panel.voters.map(vote),
  ];
}

/** [answer, names] pairs, the most common answer first. */
function tally(panel) {
  const groups = new Map();
  panel.votes.forEach(({ text }, index) => groups.set(text, [...(groups.get(text) ?? []), panel.voters[index]]));
  return [...groups].sort((a, b) => b[1].length - a[1].length);
}

const taskBadges = (task) => [
  task.tie && badge("Tie", "fair"),
  task.differs && badge("Not the majority"),
  task.doubted && !task.differs && !task.tie && badge("In doubt", "fair"),
  task.reviewed && badge("Reviewed", "good"),
];

const studioLink = (task, text) =>
  task.link &&
  h("a", { href: task.link, target: "_blank", "aria-label": `Open task ${task.id} in Label Studio` }, text);

/** `ids` are the tasks that Previous and Next step through. */
function taskButton(id, ids, person) {
  if (DATA.cases[id]) return h("button", { class: "link", click: () => showTask(id, ids, person) }, `#${id}`);
  return DATA.task_link
    ? studioLink({ id, link: DATA.task_link + id }, `#${id}↗ `)
    : h("span", { class: "muted" }, `#${id} `);
}

function votesTable(layers, show, cellClass) {
  const row = ({ name, sketch, role }) =>
    h("tr", { class: role }, h("th", { scope: "row" }, name), h("td", { class: cellClass }, show(sketch)));
  return h("table", { class: "votes" }, h("tbody", {}, layers.map(row)));
}

/** `repeated`: the panel before this one shows the same text or image. */
function panelBody(panel, layers, repeated) {
  if (hasOutlines(layers)) return scene(layers, panel.image);
  if (stretchesOf(layers).length) {
    const inText = panel.excerpt && layers.some(({ sketch }) => sketch.in_text);
    if (inText) return votesTable(layers, textMarker(panel.excerpt, layers), "marked");
    return [panel.excerpt && h("blockquote", {}, panel.excerpt), votesTable(layers, laneMarker(layers))];
  }
  const places = tally(panel).map(([text]) => text);
  const place = ({ role, sketch }) => (role === "vote" || role === "own" ? places.indexOf(sketch.text) : -1);
  const grouped = [...layers].sort((a, b) => place(a) - place(b));
  const answers = votesTable(grouped, ({ text }) => text);
  if (panel.sides) {
    const side = (shown) => h("div", {}, h("h4", {}, shown.name), subjectOf(shown));
    return [h("div", { class: "grid" }, panel.sides.map(side)), answers];
  }
  if (repeated || !panel.excerpt) return answers;
  return panel.image ? h("div", { class: "grid" }, subjectOf(panel), answers) : [subjectOf(panel), answers];
}

/** The image if it loads, else the text or address. */
function subjectOf({ excerpt, image }) {
  const quote = h("blockquote", {}, excerpt);
  const error = ({ target }) => target.replaceWith(quote);
  return image ? h("img", { class: "photo", src: image, alt: "The task’s image", error }) : quote;
}

function showTask(id, ids = [id], person = null) {
  const task = DATA.cases[id];
  const steps = ids.filter((other) => DATA.cases[other]);
  const step = (by, text) => {
    const target = steps[steps.indexOf(id) + by];
    return h("button", { disabled: target == null, click: () => showTask(target, ids, person) }, text);
  };
  const [previous, next] = [step(-1, "← Previous"), step(1, "Next →")];
  taskView.onkeydown = (event) => {
    if (!event.altKey) ({ ArrowLeft: previous, ArrowRight: next })[event.key]?.click();
  };
  const panel = (shown, index) =>
    h(
      "article",
      {},
      h("h3", {}, shown.control, shown.about && h("span", { class: "muted" }, ` · ${shown.about}`)),
      panelBody(shown, layersOf(shown, person), shown.excerpt === task.panels[index - 1]?.excerpt),
    );
  const shortened = task.shortened || task.panels.some((shown) => shown.shortened);
  showDialog(
    taskView,
    [
      h("h2", { id: "task-title" }, `Task ${id}`),
      h(
        "span",
        { class: "muted" },
        `Score ${percent(task.score)} · agreement ${percent(task.agreement)} · ${counted(task.votes, "vote")}`,
      ),
      taskBadges(task),
    ],
    [studioLink(task, "Open in Label Studio ↗"), steps.length > 1 && [previous, next]],
    [
      task.panels.map(panel),
      shortened && h("p", { class: "caption" }, "This task is too large to show whole. Label Studio has the rest."),
    ],
  );
}
