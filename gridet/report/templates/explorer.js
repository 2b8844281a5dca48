// The map to explore, with the numbers of the chosen cell.

// "40.4, -3.7", "3.7W 40.4N" or "40°24'N 3°42'W", as the [longitude, latitude] pairs that it may mean.
function readDegrees(text) {
  const angle = /([-+]?)(\d+(?:[.,]\d+)?)\s*[°º]?\s*(?:([\d.]+)\s*['′’])?\s*(?:([\d.]+)\s*["″”])?\s*([NSEW])?/g;
  const typed = text.toUpperCase().replaceAll("−", "-");
  const angles = [...typed.matchAll(angle)].map(([, sign, whole, minutes = 0, seconds = 0, letter]) => {
    const size = Number(whole.replace(",", ".")) + minutes / 60 + seconds / 3600;
    return { value: sign === "-" || letter === "S" || letter === "W" ? -size : size, letter };
  });
  if (angles.length !== 2 || /[^\s,;()]/.test(typed.replace(angle, ""))) return [];
  return [angles.toReversed(), angles]
    .filter(([lon, lat]) => !/[NS]/.test(lon.letter) && !/[EW]/.test(lat.letter) && Math.abs(lat.value) <= 90)
    .map((pair) => pair.map(({ value }) => value));
}

function showExplorer() {
  const { labels } = data.series;
  const { layers, basemap } = data;
  const mean = unpack(data.coarseMean);
  for (const layer of Object.values(layers)) {
    layer.maps = layer.values && unpack(layer.values);
    layer.bounds = layer.interval?.map(unpack);
  }
  if (layers.anomaly) layers.anomaly.maps = layers.steps.maps.map((value, index) => value - mean[index % coarse.count]);
  const mapOf = (layer, step) => coarse.band(layer.maps, layer.timed ? step : 0);
  const titleOf = (layer, step) => (layer.timed ? layer.name.replace("ET", `ET in ${labels[step]}`) : layer.name);

  const view = new MapView(byId("explore-map"), basemap, coarse, { title: "Map to explore", tallest: 500 });
  const [left, top, right, bottom] = basemap.frame;
  // The last year or, since the last month may be a blank winter, the month of most ET.
  const first = data.trend ? labels.length - 1 : Math.max(0, data.series.et.indexOf(Math.max(...data.series.et)));
  const state = { layer: "steps", step: first, cell: coarse.nearest([(left + right) / 2, (top + bottom) / 2]) };

  // Each fact is [name, value, unit, text]. The map's own layer comes first.
  function factsOf({ layer, step, cell }) {
    const fact = (shown, value) => [titleOf(shown, step), valueIn(shown, value), shown.unit ?? "", describe(shown, value)];
    const rows = (shown) => {
      const own = [fact(shown, mapOf(shown, step)[cell])];
      if (!shown.bounds) return own;
      const [lower, upper] = shown.bounds.map((bound) => format(bound[cell]));
      return [...own, ["Its 90% interval", `${lower} to ${upper}`, shown.unit, `${lower} to ${upper} ${shown.unit}`]];
    };
    const others = Object.values(layers).filter((other) => other !== layers[layer]);
    const zones = view.zonesAt(coarse.centre(cell)).join(", ");
    const plain = (name, text) => [name, text, "", text];
    return [
      ...rows(layers[layer]), fact(data.mean, mean[cell]), ...others.flatMap(rows),
      plain("Extrapolated", coarse.isUnfamiliar(cell) ? "Yes" : "No"), ...(zones ? [plain("Zone", zones)] : []),
    ];
  }

  function showCell({ cell, step }) {
    const place = view.placeName(coarse.centre(cell));
    byId("cell-place").textContent = `The cell at ${place}`;
    const facts = factsOf(state);
    byId("cell-facts").replaceChildren();
    for (const [term, , , text] of facts) {
      element(byId("cell-facts"), "dt", {}, term);
      element(byId("cell-facts"), "dd", {}, text);
    }
    const own = labels.map((_, index) => mapOf(layers.steps, index)[cell]);
    const { unit } = layers.steps;
    drawChart(byId("cell-chart"), {
      title: "ET of the cell and of the region", labels, unit, height: 180, chosen: step,
      choose: (index) => update({ step: index }),
      marks: [
        { kind: "line", name: "Region's ET", colour: "#9fadb9", values: data.series.et },
        { kind: "line", name: "Cell's ET", colour: COLOURS.cell, values: own },
      ],
    });
    offerCsv(byId("save-cell"), `ET at ${place}`, () => [
      [STEP, `ET at ${place} (${unit})`, `The region's ET (${unit})`],
      ...labels.map((label, index) => [label, own[index], data.series.et[index]]),
    ]);
    offerCsv(byId("save-facts"), `The cell at ${place}`, () => [["Quantity", "Value", "Unit"], ...facts.map((fact) => fact.slice(0, 3))]);
  }

  function update(change = {}) {
    const { step, cell, zone } = Object.assign(state, change);
    const layer = layers[state.layer];
    const [title, values] = [titleOf(layer, step), mapOf(layer, step)];
    view.draw(values, layer, cell, zone);
    drawKey(byId("explore-key"), layer, layer.maps, coarse);
    byId("map-title").textContent = title;
    byId("step-label").textContent = layer.timed ? labels[step] : `All ${STEP.toLowerCase()}s`;
    Object.assign(byId("step"), { value: step, disabled: !layer.timed, ariaValueText: labels[step] });
    byId("previous").disabled = !layer.timed || step === 0;
    byId("next").disabled = !layer.timed || step === labels.length - 1;
    offerCsv(byId("save-map"), title, () => view.rows([[title, layer, values]]));
    showCell(state);
  }

  function choose(position, reach, zone) {
    const cell = coarse.nearest(position, reach);
    if (cell >= 0) update({ cell, zone });
    return cell >= 0;
  }

  // Returns why the place cannot be shown, if it cannot.
  function find(text) {
    const places = [...basemap.zones, ...basemap.stations];
    const named = (matches) => places.find(({ name }) => matches(plainLetters(name), plainLetters(text)));
    const meanings = readDegrees(text);
    const place = named((name, typed) => name === typed) ?? (meanings.length ? null : named((name, typed) => name.includes(typed)));
    if (place) return choose(place.at, Infinity, place.rings && place) && "";
    if (!meanings.length) return `Nothing here has that name. Type coordinates as ${view.placeName(coarse.centre(state.cell))}.`;
    return meanings.some((degrees) => choose(view.positionAt(degrees), coarse.step)) ? "" : "That place is outside the map.";
  }

  // Paper has no buttons, so it gets every layer.
  for (const layer of Object.values(layers)) {
    const figure = element(byId("other-layers"), "figure");
    element(figure, "h3", {}, titleOf(layer, first));
    const small = new MapView(element(figure, "div", { class: "map" }), basemap, coarse, { title: layer.name, tallest: 240, plain: true, hatched: true });
    const key = element(figure, "div", { class: "key" });
    addEventListener("beforeprint", () => {
      figure.hidden = layer === layers[state.layer];
      small.draw(mapOf(layer, first), layer);
      drawKey(key, layer, layer.maps);
    });
  }

  byId("step").oninput = (event) => update({ step: Number(event.target.value) });
  byId("previous").onclick = () => update({ step: state.step - 1 });
  byId("next").onclick = () => update({ step: state.step + 1 });
  for (const input of document.querySelectorAll(".layers input")) {
    input.checked = input.value === state.layer;
    input.onchange = () => update({ layer: input.value });
  }
  byId("find").onsubmit = (event) => {
    event.preventDefault();
    const text = byId("place").value.trim();
    byId("not-found").textContent = text && find(text);
  };
  view.canvas.onclick = (event) => choose(view.positionOf(event), view.reach);
  view.node.onkeydown = (event) => {
    const move = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    if (!move) return;
    event.preventDefault();
    const length = coarse.step * (event.shiftKey ? 10 : 1);
    choose(coarse.centre(state.cell).map((at, axis) => at + move[axis] * length), length * 0.75);
  };
  whenWidthChanges(view.node, () => update());
}

function plainLetters(name) {
  return name.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
}
