// Puts the embedded data into the page.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const coarse = new Cells(data.coarse);
const COLOURS = { et: "#14558f", rain: "#c9d3db", band: "#14558f22", cell: "#d55e00", trend: "#1d2731" };

function showMaps() {
  const mean = unpack(data.mean.values);
  const view = new MapView(byId("mean-map"), data.basemap, new Cells(data.fine), {
    title: "Map of mean annual ET", tallest: 500, stations: true,
  });
  whenWidthChanges(view.node, () => view.draw(mean, data.mean));
  drawKey(byId("mean-key"), data.mean, mean);

  const seasons = unpack(data.seasons.values);
  document.querySelectorAll(".season-map").forEach((node, index) => {
    const small = new MapView(node, data.basemap, coarse, { title: "Map of the season's ET", tallest: 260, plain: true });
    whenWidthChanges(node, () => small.draw(coarse.band(seasons, index), data.seasons));
  });
  drawKey(byId("season-key"), data.seasons, seasons);
}

function showCharts() {
  const { series, cycle, trend } = data;
  const rain = (table) => ({ kind: "bars", name: "Rain", colour: COLOURS.rain, values: table.precip });
  const et = (table) => ({ kind: "line", name: "ET", colour: COLOURS.et, values: table.et });
  const line = trend ? [{ kind: "dashed", name: "Trend", colour: COLOURS.trend, values: trend }] : [];
  const band = { kind: "band", colour: COLOURS.band, values: cycle.et_upper, lower: cycle.et_lower };
  const charts = {
    "series-chart": {
      title: "The region's ET and rain", labels: series.labels, unit: data.layers.steps.unit, height: 200,
      marks: [rain(series), ...line, et(series)],
    },
    "cycle-chart": {
      title: "The region's mean ET and rain in each month", labels: cycle.labels, unit: "mm a month", height: 160,
      marks: [rain(cycle), band, et(cycle)],
    },
  };
  for (const [id, chart] of Object.entries(charts)) whenWidthChanges(byId(id), () => drawChart(byId(id), chart));
}

function showExplorer() {
  const { labels } = data.series;
  const scales = { ...data.layers, anomaly: data.anomaly };
  const values = {};
  for (const [name, layer] of Object.entries(data.layers)) values[name] = unpack(layer.values);
  for (const [name, packed] of Object.entries(data.cell)) values[name] = unpack(packed);
  values.anomaly = values.steps.map((value, index) => value - values.mean[index % coarse.count]);

  const view = new MapView(byId("explore-map"), data.basemap, coarse, { title: "Map to explore", tallest: 500 });
  const [left, top, right, bottom] = data.basemap.frame;
  // The last year or, since the last month may be a blank winter, the month of most ET.
  const first = data.trend ? labels.length - 1 : Math.max(0, data.series.et.indexOf(Math.max(...data.series.et)));
  const state = { layer: "steps", step: first, cell: coarse.nearest([(left + right) / 2, (top + bottom) / 2]) };

  function showCell({ cell, step }) {
    const degrees = (value, letters) => `${Math.abs(value).toFixed(2)}°${letters[Number(value >= 0)]}`;
    byId("cell-place").textContent = `The cell at ${degrees(values.lat[cell], "SN")}, ${degrees(values.lon[cell], "WE")}`;
    const own = labels.map((_, index) => coarse.band(values.steps, index)[cell]);
    drawChart(byId("cell-chart"), {
      title: "ET of the cell and of the region", labels, height: 250, chosen: step, choose: (index) => update({ step: index }),
      marks: [
        { kind: "line", name: "Region", colour: "#9fadb9", values: data.series.et },
        { kind: "line", name: "This cell", colour: COLOURS.cell, values: own },
      ],
    });
    const facts = [
      [`ET in ${labels[step]}`, `${format(own[step])} mm`],
      ["Mean ET", `${format(values.mean[cell])} mm a year`],
      ["Mean rain", `${format(values.mean[cell] + values.balance[cell])} mm a year`],
      ["ET from other water", `${format(values.extra[cell])} mm a year`],
      ["Like some weather series", values.unfamiliar[cell] > 0.5 ? "No: an extrapolation" : "Yes"],
    ];
    byId("cell-facts").replaceChildren();
    for (const [term, text] of facts) {
      element(byId("cell-facts"), "dt", {}, term);
      element(byId("cell-facts"), "dd", {}, text);
    }
  }

  function update(change = {}) {
    const { layer, step, cell } = Object.assign(state, change);
    const timed = layer === "steps" || layer === "anomaly";
    view.draw(coarse.band(values[layer], timed ? step : 0), scales[layer], cell);
    drawKey(byId("explore-key"), scales[layer], values[layer]);
    byId("step-label").textContent = timed ? labels[step] : "Mean";
    Object.assign(byId("step"), { value: step, disabled: !timed, ariaValueText: labels[step] });
    byId("previous").disabled = !timed || step === 0;
    byId("next").disabled = !timed || step === labels.length - 1;
    showCell(state);
  }

  function choose(position, reach) {
    const cell = coarse.nearest(position, reach);
    if (cell >= 0) update({ cell });
  }

  byId("step").oninput = (event) => update({ step: Number(event.target.value) });
  byId("previous").onclick = () => update({ step: state.step - 1 });
  byId("next").onclick = () => update({ step: state.step + 1 });
  for (const input of document.querySelectorAll(".layers input")) {
    input.checked = input.value === state.layer;
    input.onchange = () => update({ layer: input.value });
  }
  view.canvas.onclick = (event) => choose(view.positionOf(event), Math.max(coarse.step, 12 / view.zoom));
  view.node.onkeydown = (event) => {
    const move = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    if (!move) return;
    event.preventDefault();
    choose(coarse.centre(state.cell).map((at, axis) => at + move[axis] * coarse.step), coarse.step / 2);
  };
  whenWidthChanges(view.node, () => update());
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

// Paper cannot be unfolded.
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open])");
  for (const details of folded) details.open = true;
  addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), { once: true });
});

showMaps();
showCharts();
showExplorer();
