// The table of annotators, and the view of one.

const annotatorView = document.getElementById("annotator-view");
const figuresByName = new Map(
  DATA.controls.map((control) => [control, new Map(control.annotators.map((own) => [own.name, own]))]),
);
const figuresOf = (person, control) => figuresByName.get(control)?.get(person.name);

function duration(seconds) {
  if (seconds == null) return UNDEFINED;
  return seconds < 120 ? `${seconds.toFixed(seconds < 10 ? 1 : 0)} s` : `${Math.round(seconds / 60)} min`;
}

function tile(title, figure, meaning, format = percent) {
  const value = [h("strong", {}, format(figure?.value)), " ", h("span", { class: "muted" }, interval(figure, format))];
  return h("div", { class: "tile" }, h("dt", {}, title), h("dd", {}, value, h("p", {}, meaning)));
}

const flagsOf = (person) => [
  ...DATA.controls.flatMap((control) => figuresOf(person, control)?.flags ?? []),
  ...person.flags,
];
const flagName = ({ name }) => name[0].toUpperCase() + name.slice(1).replaceAll(/[-_]/g, " ");

function smallTable(title, name, heads, rows) {
  const head = h(
    "thead",
    {},
    h(
      "tr",
      {},
      heads.map((text) => h("th", {}, text)),
    ),
  );
  return rows.length > 0 && [h("h4", {}, title), h("table", { class: name }, head, h("tbody", {}, rows))];
}

function mistakesOf(own, control) {
  const examples = [...new Set([...own.mistakes.flatMap((mistake) => mistake.example_tasks), ...own.worst_tasks])];
  const button = (id) => taskButton(id, examples, own.name);
  const row = (...cells) =>
    h(
      "tr",
      {},
      cells.map((cell) => h("td", {}, cell)),
    );
  const typical = own.mistakes.map(({ said, others_said, count, example_tasks }) =>
    row(chip(said), chip(others_said), commas(count), example_tasks.map(button)),
  );
  const worst = own.worst_tasks.map((id) => {
    const panel = DATA.cases[id]?.panels.find((one) => one.control === control.name && one.voters.includes(own.name));
    return row(button(id), panel?.votes[panel.voters.indexOf(own.name)].text, panel?.consensus?.text);
  });
  return h(
    "div",
    {},
    smallTable("Typical mistakes", "mistakes", ["Said", "Others said", "Times", "Examples"], typical),
    smallTable("Furthest from the others", "worst", ["Task", "Said", "Consensus"], worst),
    examples.some((id) => !DATA.cases[id]) &&
      h("p", { class: "caption" }, "Some examples did not fit in this page. Label Studio has them."),
  );
}

function annotatorControl(own, control) {
  return h(
    "article",
    {},
    h("h3", {}, control.name, h("span", { class: "muted" }, ` · ${counted(own.tasks, "task")}`)),
    h(
      "dl",
      { class: "tiles" },
      tile("Reliability", own.reliability, "Judged by the others’ votes."),
      tile("Agreement", own.agreement, `With each colleague. The team has ${percent(control.agreement?.value)}.`),
      own.others.map(([title, figure, share]) =>
        tile(title, figure, control.meanings.find(([name]) => name === title)?.[1], share ? percent : decimal),
      ),
    ),
    h(
      "div",
      { class: "grid" },
      mistakesOf(own, control),
      own.confusion &&
        h(
          "div",
          {},
          h("h4", {}, "Confusion matrix"),
          h("p", { class: "caption" }, "Rows: what the others’ votes point to. Columns: what this annotator gave."),
          confusionMatrix(own.confusion),
        ),
    ),
  );
}

function showAnnotator(person) {
  const facts = [
    counted(person.votes, "vote"),
    person.reviews && counted(person.reviews, "review"),
    person.median_seconds.value != null && `typically ${duration(person.median_seconds.value)} a task`,
    person.prefilled && `${commas(person.prefilled)} pre-filled, ${commas(person.kept_prefill)} of them unchanged`,
    person.edited && `${commas(person.edited)} edited by a colleague`,
  ];
  const unsaid = flagsOf(person).filter(({ evidence }) => !person.coaching?.includes(evidence));
  const notes = [person.coaching, ...unsaid.map((flag) => `${flagName(flag)}. ${flag.evidence}`)];
  const advice = notes.filter(Boolean).map((note) => h("li", {}, note));
  showDialog(
    annotatorView,
    [h("h2", { id: "annotator-title" }, person.name), h("span", { class: "muted" }, facts.filter(Boolean).join(" · "))],
    [],
    [
      advice.length > 0 && h("ul", { class: "notices" }, advice),
      DATA.controls.map(
        (control) => figuresOf(person, control) && annotatorControl(figuresOf(person, control), control),
      ),
    ],
  );
}

function annotatorTable(container) {
  const weakest = Math.max(
    0,
    DATA.controls.findIndex(({ name }) => name === DATA.weakest),
  );
  const control = chooser(
    "Control",
    DATA.controls.length ? DATA.controls.map((one) => [one.name, one]) : [["None", null]],
    weakest,
  );
  const show = chooser("Show", [
    ["Everyone", () => true],
    ["Needs coaching", (person) => person.coaching],
  ]);
  const search = searchBox("Name");
  const own = (person) => figuresOf(person, control.current());
  const mistakeCell = (person) => {
    const mistake = own(person)?.mistakes[0];
    if (!mistake) return null;
    const word = (text) => h("span", { class: "muted" }, text);
    const times = word(`× ${commas(mistake.count)}`);
    if (mistake.said === control.current().absent) return [word("missed "), chip(mistake.others_said), times];
    if (mistake.others_said === control.current().absent) return [word("extra "), chip(mistake.said), times];
    return [chip(mistake.said), word("for "), chip(mistake.others_said), times];
  };
  const flagCell = (person) => {
    const names = [...new Set(flagsOf(person).map(flagName))];
    return names.length ? names.map((name) => badge(name, "poor")) : person.coaching && badge("Needs coaching", "fair");
  };
  const columns = [
    {
      title: "Annotator",
      key: (person) => person.name,
      cell: (person) => h("button", { class: "link", click: () => showAnnotator(person) }, clipped(person.name, 48)),
    },
    {
      title: "Tasks",
      class: "number",
      key: (person) => own(person)?.tasks ?? 0,
      cell: (person) => commas(own(person)?.tasks ?? 0),
    },
    {
      title: "Reliability",
      class: "spaced",
      key: (person) => own(person)?.reliability?.value,
      cell: (person) => meter(own(person)?.reliability, person.coaching ? VERMILION : BLUE),
    },
    {
      title: "Agreement",
      class: "number",
      key: (person) => own(person)?.agreement?.value,
      cell: (person) => percent(own(person)?.agreement?.value),
    },
    DATA.people.some((person) => person.median_seconds.value != null) && {
      title: "Time per task",
      class: "number",
      key: (person) => person.median_seconds.value,
      cell: (person) => duration(person.median_seconds.value),
    },
    DATA.controls.some(({ annotators }) => annotators.some(({ mistakes }) => mistakes.length)) && {
      title: "Typical mistake",
      class: "spaced tight mistake",
      cell: mistakeCell,
    },
    { title: "Flags", class: "spaced", cell: flagCell },
  ];
  pagedTable(container, {
    noun: "annotator",
    filters: [show, DATA.controls.length > 1 && control, search],
    columns: columns.filter(Boolean),
    rows: () =>
      DATA.people.filter((person) => show.current()(person) && person.name.toLowerCase().includes(search.current())),
  });
}
