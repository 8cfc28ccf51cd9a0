// Fills the places that the templates left.

const DRAW = {
  controls: (place) =>
    shareBars(
      place,
      DATA.controls.filter((one) => one.agreement).map((one) => [one.name, one.agreement]),
    ),
  labels: (place, control) => shareBars(place, control.labels),
  distribution: (place, control) => distributionChart(place, control.distribution),
  trend: (place, control) => trendChart(place, control.trend),
  forecast: (place, control) => forecastChart(place, control.forecast),
  confusion: (place, control) => place.append(confusionMatrix(control.confusion)),
  pairs: (place, control) => place.append(pairMatrix(control.pairs)),
};

if (DATA.queue.length) reviewQueue(document.getElementById("queue-table"));
if (DATA.people.length) annotatorTable(document.getElementById("annotator-table"));
for (const place of document.querySelectorAll("[data-draw]"))
  DRAW[place.dataset.draw](place, DATA.controls[place.dataset.control]);
for (const button of document.querySelectorAll("[data-task]")) {
  const ids = [...button.parentNode.children].map((sibling) => sibling.dataset.task);
  button.addEventListener("click", () => showTask(button.dataset.task, ids));
}

// Paper has no way to unfold anything.
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open])");
  folded.forEach((details) => (details.open = true));
  addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), { once: true });
});
