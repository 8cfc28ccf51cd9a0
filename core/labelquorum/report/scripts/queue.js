// The review queue.

// What fits in a row; the task's view has the rest.
const ANSWERS_IN_ROW = 3;
const NAMES_IN_ROW = 2;

function votesCell(task) {
  const [panel] = task.panels;
  const groups = tally(panel);
  const line = ([text, names]) => {
    const more = names.length > NAMES_IN_ROW ? ` +${names.length - NAMES_IN_ROW}` : "";
    return h(
      "div",
      { class: "tally", title: names.join(", ") },
      h("span", { class: text === panel.consensus?.text ? "chip chosen" : "chip", title: text }, text),
      h("span", { class: "muted" }, names.slice(0, NAMES_IN_ROW).map(shortName).join(", ") + more),
    );
  };
  const hidden = groups.length - ANSWERS_IN_ROW;
  return [
    groups.slice(0, ANSWERS_IN_ROW).map(line),
    hidden > 0 && h("div", { class: "excerpt" }, counted(hidden, "more answer")),
  ];
}

function consensusCell(task, open) {
  const [panel] = task.panels;
  const control = DATA.controls.length > 1 && h("span", { class: "muted" }, `${panel.control}: `);
  const outcome = h("span", { class: "outcome" }, control, panel.consensus?.text);
  const excerpt = (panel.sides ?? [panel])
    .map(({ image, excerpt = "" }, _, all) => (image ? excerpt.split("/").at(-1) : clipped(excerpt, 120 / all.length)))
    .join(" ↔ ");
  const words = [h("div", { class: "tally" }, outcome, taskBadges(task)), h("div", { class: "excerpt" }, excerpt)];
  const picture = thumbnail(layersOf(panel), panel.image);
  picture?.addEventListener("click", open);
  return h("div", { class: "thumbnail" }, picture, h("div", {}, words));
}

function reviewQueue(container) {
  const tasks = DATA.queue.map((id) => DATA.cases[id]);
  const words = (panel) => [
    ...(panel.sides ?? [panel]).map(({ excerpt }) => excerpt),
    ...layersOf(panel).flatMap(({ name, sketch }) => [name, sketch.text]),
  ];
  const texts = new Map(
    tasks.map((task) => [task, [`#${task.id}`, ...task.panels.flatMap(words)].join("\n").toLowerCase()]),
  );
  const kinds = [
    ["Needs review", (task) => task.needs_review],
    ["Any doubt", () => true],
    ["Ties", (task) => task.tie],
    ["Not the majority", (task) => task.differs],
    ["Reviewed", (task) => task.reviewed],
  ];
  const show = chooser(
    "Show",
    kinds.filter(([, test]) => tasks.some(test)),
  );
  const named = (names) => [
    ["Any", null],
    ...[...new Set(names)].sort((a, b) => compareCells(a, b, 1)).map((name) => [name, name]),
  ];
  const control = chooser("Weakest control", named(tasks.map((task) => task.panels[0].control)));
  const votersOf = (task) => task.panels.flatMap((panel) => panel.voters);
  const annotator = chooser("Annotator", named(tasks.flatMap(votersOf)));
  const search = searchBox("Task id, answer or text");
  const passes = (task) =>
    show.current()(task) &&
    [null, task.panels[0].control].includes(control.current()) &&
    [null, ...votersOf(task)].includes(annotator.current()) &&
    texts.get(task).includes(search.current());
  const idsOf = (rows) => rows.map(({ id }) => id);

  const columns = [
    {
      title: "Task",
      class: "tight",
      key: (task) => task.id,
      cell: (task, rows) => taskButton(task.id, idsOf(rows), annotator.current()),
    },
    {
      title: "Score",
      key: (task) => task.score,
      cell: (task) => meter({ value: task.score }, task.needs_review || task.score < DATA.review_below ? VERMILION : BLUE),
    },
    { title: "Agreement", class: "number", key: (task) => task.agreement, cell: (task) => percent(task.agreement) },
    { title: "Votes", class: "number", key: (task) => task.votes, cell: (task) => task.votes },
    {
      title: "Consensus",
      class: "spaced elastic",
      key: (task) => task.panels[0].consensus?.text,
      cell: (task, rows) => consensusCell(task, () => showTask(task.id, idsOf(rows), annotator.current())),
    },
    { title: "Who answered what", class: "elastic", cell: votesCell },
    tasks.some((task) => task.link) && {
      title: "Link",
      class: "number screen",
      cell: (task) => studioLink(task, "Open ↗"),
    },
  ];
  pagedTable(container, {
    noun: "task",
    filters: [show, DATA.controls.length > 1 && control, annotator, search],
    columns: columns.filter(Boolean),
    rows: () => tasks.filter(passes),
  });
}
