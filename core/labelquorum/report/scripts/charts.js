// The charts. Each canvas also says in words what it shows.

Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.color = MUTED;
Chart.defaults.borderColor = "#edf0f3";
Chart.defaults.devicePixelRatio = Math.max(2, devicePixelRatio); // sharp on paper too
Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
Chart.defaults.plugins.legend.display = false;
Chart.defaults.plugins.tooltip.displayColors = false;
Chart.defaults.interaction.intersect = false;

const BAR = "#5c9fcb";
const shareAxis = (range) => ({
  ...range,
  ticks: { maxTicksLimit: 6, callback: (share) => percent(+share.toFixed(3)) },
});
const plainAxis = (title) => ({ grid: { display: false }, title: { display: Boolean(title), text: title } });
const withInterval = (figure) => `${percent(figure.value)} (${interval(figure)}), ${counted(figure.n, "task")}`;

function drawChart(container, words, config, height) {
  const canvas = h("canvas", { role: "img", "aria-label": words.join("; ") });
  container.append(h("div", { class: "chart", style: height && `height: ${height}px` }, canvas));
  new Chart(canvas, config);
}

/** Draws each bar's interval, and its value at the right edge. */
const whiskers = (figures) => ({
  id: "whiskers",
  afterDatasetsDraw({ ctx, scales, chartArea }) {
    ctx.save();
    ctx.strokeStyle = ctx.fillStyle = INK;
    ctx.textBaseline = "middle";
    ctx.font = `600 12px ${Chart.defaults.font.family}`;
    figures.forEach(({ value, low, high }, index) => {
      const y = scales.y.getPixelForValue(index);
      const [from, to] = [low ?? value, high ?? value].map((share) => scales.x.getPixelForValue(share));
      ctx.stroke(new Path2D(`M${from} ${y - 4}v8m0-4H${to}m0-4v8`));
      ctx.fillText(percent(value), chartArea.right + 10, y);
    });
    ctx.restore();
  },
});

/** `entries` are [name, figure] pairs. */
function shareBars(container, entries) {
  const figures = entries.map(([, figure]) => figure);
  const config = {
    type: "bar",
    data: {
      labels: entries.map(([name]) => clipped(name, 28)),
      datasets: [
        { data: figures.map(({ value }) => value), backgroundColor: BAR, maxBarThickness: 20, borderRadius: 2 },
      ],
    },
    options: {
      indexAxis: "y",
      interaction: { axis: "y" },
      layout: { padding: { right: 48 } },
      scales: { x: shareAxis({ min: 0, max: 1 }), y: { ...plainAxis(), ticks: { autoSkip: false } } },
      plugins: { tooltip: { callbacks: { label: ({ dataIndex }) => withInterval(figures[dataIndex]) } } },
    },
    plugins: [whiskers(figures)],
  };
  const height = Math.max(Math.min(230, 50 + 44 * entries.length), 40 + 24 * entries.length);
  drawChart(
    container,
    entries.map(([name, figure]) => `${name}: ${withInterval(figure)}`),
    config,
    height,
  );
}

function distributionChart(container, counts) {
  const labels = counts.map((_, tenth) => (tenth < 10 ? `${10 * tenth}–${10 * tenth + 9}` : "100"));
  drawChart(
    container,
    labels.map((label, index) => `${label}%: ${counted(counts[index], "task")}`),
    {
      type: "bar",
      data: { labels, datasets: [{ label: "Tasks", data: counts, backgroundColor: BAR, borderRadius: 2 }] },
      options: {
        interaction: { mode: "index" },
        scales: {
          x: { ...plainAxis("Agreement within the task, %"), ticks: { maxRotation: 0, font: { size: 11 } } },
          y: { ticks: { precision: 0, maxTicksLimit: 6 }, title: { display: true, text: "Tasks" } },
        },
      },
    },
  );
}

function trendChart(container, { points }) {
  const series = (end) => points.map(({ agreement }) => agreement[end] ?? agreement.value);
  const band = { pointRadius: 0, borderWidth: 0, backgroundColor: `${BLUE}22` };
  drawChart(
    container,
    points.map(({ start, agreement }) => `${start}: ${withInterval(agreement)}`),
    {
      type: "line",
      data: {
        labels: points.map(({ start }) => start),
        datasets: [
          { data: series("value"), borderColor: BLUE, backgroundColor: BLUE, borderWidth: 2, clip: false },
          { ...band, data: series("low") },
          { ...band, data: series("high"), fill: "-1" },
        ],
      },
      options: {
        interaction: { mode: "index" },
        scales: {
          x: { ...plainAxis(), ticks: { maxRotation: 0, maxTicksLimit: 8 } },
          y: shareAxis({ min: 0, max: 1 }),
        },
        plugins: {
          tooltip: {
            filter: ({ datasetIndex }) => datasetIndex === 0,
            callbacks: { label: ({ dataIndex }) => withInterval(points[dataIndex].agreement) },
          },
        },
      },
    },
  );
}

function forecastChart(container, { curve, voters_now: now, ceiling, target }) {
  const voters = curve.map((point) => point.voters);
  const level = (label, y, borderColor, borderDash) => ({
    label: `${label}, ${percent(y)}`,
    data: [voters[0], voters.at(-1)].map((x) => ({ x, y })),
    ...{ borderColor, borderDash, borderWidth: 1.5, pointRadius: 0, pointStyle: "line" },
  });
  const today = curve.find((point) => point.voters === Math.round(now));
  const datasets = [
    today && {
      label: `Today, ${counted(today.voters, "vote")}`,
      data: [{ x: today.voters, y: today.exact }],
      ...{ borderColor: INK, backgroundColor: "#fff", pointRadius: 6, pointBorderWidth: 2.5 },
    },
    {
      label: "Expected accuracy",
      data: curve.map((point) => ({ x: point.voters, y: point.exact })),
      ...{ borderColor: BLUE, backgroundColor: BLUE, borderWidth: 2, pointRadius: 2.5 },
    },
    target != null && level("Target", target, VERMILION, [6, 4]),
    ceiling != null && level("Ceiling", ceiling, MUTED, [2, 3]),
  ];
  const config = {
    type: "line",
    data: { datasets: datasets.filter(Boolean).map((dataset) => ({ ...dataset, clip: false })) },
    options: {
      scales: {
        x: {
          ...plainAxis("Annotators per task"),
          type: "linear",
          min: voters[0],
          max: voters.at(-1),
          ticks: { stepSize: 2, maxRotation: 0 },
        },
        y: shareAxis({ max: 1 }),
      },
      plugins: {
        legend: { display: true, position: "bottom", labels: { usePointStyle: true, boxHeight: 8 } },
        tooltip: {
          callbacks: { title: ([{ raw }]) => counted(raw.x, "annotator"), label: ({ raw }) => percent(raw.y) },
        },
      },
    },
  };
  drawChart(
    container,
    curve.map((point) => `${counted(point.voters, "vote")}: ${percent(point.exact)}`),
    config,
    280,
  );
}
