// Puts the embedded data into the page.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const coarse = new Cells(data.coarse);
const STEP = data.trend ? "Year" : "Month";
const COLOURS = { et: "#14558f", rain: "#c9d3db", band: "#14558f22", cell: "#d55e00", trend: "#1d2731" };

function showMaps() {
  const mean = unpack(data.mean.values);
  const view = new MapView(byId("mean-map"), data.basemap, new Cells(data.fine), {
    title: "Map of mean annual ET", tallest: 500, stations: true,
  });
  whenWidthChanges(view.node, () => view.draw(mean, data.mean));
  drawKey(byId("mean-key"), data.mean, mean, view.cells);
  offerCsv(byId("save-mean"), "Mean ET", () => view.rows([["Mean ET", data.mean, mean]]));

  const seasons = unpack(data.seasons.values);
  const maps = [...document.querySelectorAll(".season-map")].map((node, index) => {
    const [title, values] = [`ET in ${node.dataset.season}`, coarse.band(seasons, index)];
    const small = new MapView(node, data.basemap, coarse, { title, tallest: 260, plain: true });
    whenWidthChanges(node, () => small.draw(values, data.seasons));
    return { small, column: [title, data.seasons, values] };
  });
  offerCsv(byId("save-seasons"), "ET in the seasons", () => maps[0].small.rows(maps.map(({ column }) => column)));
  drawKey(byId("season-key"), data.seasons, seasons);
}

function showCharts() {
  const { series, cycle, trend } = data;
  const rain = (table) => ({ kind: "bars", name: "Rain", colour: COLOURS.rain, values: table.precip });
  const et = (table) => ({ kind: "line", name: "ET", colour: COLOURS.et, values: table.et });
  const line = trend ? [{ kind: "dashed", name: "Trend", colour: COLOURS.trend, values: trend }] : [];
  const band = { kind: "band", name: "90% interval", colour: COLOURS.band, values: cycle.et_upper, lower: cycle.et_lower };
  const charts = {
    series: {
      title: "The region's ET and rain", step: STEP, labels: series.labels, unit: data.layers.steps.unit, height: 200,
      marks: [rain(series), ...line, et(series)],
    },
    cycle: {
      title: "The region's mean ET and rain in each month", step: "Month", labels: cycle.labels, unit: "mm a month", height: 160,
      marks: [rain(cycle), band, et(cycle)],
    },
  };
  for (const [name, chart] of Object.entries(charts)) {
    const node = byId(`${name}-chart`);
    whenWidthChanges(node, () => drawChart(node, chart));
    offerCsv(byId(`save-${name}`), chart.title.replace("'", ""), () => chartRows(chart));
  }
}

// The text stays selected, so it can be copied by hand where the browser refuses.
byId("copy").onclick = async (event) => {
  getSelection().selectAllChildren(byId("methods-text"));
  try {
    await navigator.clipboard.writeText(byId("methods-text").innerText);
    event.target.textContent = "Copied";
  } catch {
    event.target.textContent = "Selected: now copy it";
  }
};

for (const box of document.querySelectorAll(".scroll")) {
  new ResizeObserver(() => box.classList.toggle("wide", box.scrollWidth > box.clientWidth + 1)).observe(box);
}

addEventListener("pointerdown", (event) => showTip(event, ""), { capture: true });

// Paper cannot be unfolded.
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open])");
  for (const details of folded) details.open = true;
  addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), { once: true });
});

showMaps();
showCharts();
showExplorer();
