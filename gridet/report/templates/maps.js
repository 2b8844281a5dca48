// Maps on a canvas. Positions count the run's cells from the top left corner of its grid.

const NO_VALUE = 65535;
const MOST_NAMED_STATIONS = 30;
const UNSEEN_WIDTH = 240; // for maps that only paper shows

function unpack({ low, step, codes }) {
  const bytes = atob(codes);
  return Float32Array.from({ length: bytes.length / 2 }, (_, index) => {
    const code = bytes.charCodeAt(2 * index) + 256 * bytes.charCodeAt(2 * index + 1);
    return code === NO_VALUE ? NaN : low + step * code;
  });
}

// A layer's value as it is saved, and as it is read.
function valueIn(layer, value) {
  return layer.classes ? layer.classes[Math.round(value)]?.[0] : value;
}

function describe(layer, value) {
  if (Number.isNaN(value)) return "No value";
  if (layer.classes) return valueIn(layer, value);
  const unit = layer.unit.split(",")[0];
  return `${format(value, layer.high - layer.low < 20 ? 1 : 0)}${unit.startsWith("%") ? "" : " "}${unit}`;
}

function colourScale({ low, high, colours, classes }) {
  const channels = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  if (classes) return (value) => channels(classes[Math.round(value)][1]);
  const stops = colours.map(channels);
  return (value) => {
    const place = Math.max(0, Math.min(1, (value - low) / (high - low))) * (stops.length - 1);
    const below = Math.min(Math.floor(place), stops.length - 2);
    return stops[below].map((start, channel) => start + (stops[below + 1][channel] - start) * (place - below));
  };
}

function squaresIn(runs) {
  const squares = [];
  for (let run = 0; run < runs.length; run += 2) {
    for (let square = runs[run]; square < runs[run + 1]; square++) squares.push(square);
  }
  return squares;
}

// The cells that a map holds, each standing for a square of `step` by `step`.
class Cells {
  constructor({ step, shape: [rows, columns], runs, unfamiliar }) {
    Object.assign(this, { step, rows, columns, squares: squaresIn(runs), unfamiliar: new Set(squaresIn(unfamiliar)) });
    this.count = this.squares.length;
  }

  isUnfamiliar(cell) {
    return this.unfamiliar.has(this.squares[cell]);
  }

  band(values, index) {
    return values.subarray(index * this.count, (index + 1) * this.count);
  }

  centre(cell) {
    const square = this.squares[cell];
    return [((square % this.columns) + 0.5) * this.step, (Math.floor(square / this.columns) + 0.5) * this.step];
  }

  // The cell nearest a position, or -1 if none is within `reach`.
  nearest([x, y], reach = Infinity) {
    let best = -1;
    for (let cell = 0; cell < this.count; cell++) {
      const [cellX, cellY] = this.centre(cell);
      const distance = Math.hypot(cellX - x, cellY - y);
      if (distance < reach) [best, reach] = [cell, distance];
    }
    return best;
  }

  image(values, layer) {
    const [colourOf, pixels] = [colourScale(layer), new ImageData(this.columns, this.rows)];
    this.squares.forEach((square, cell) => {
      if (!Number.isNaN(values[cell])) pixels.data.set([...colourOf(values[cell]), 255], 4 * square);
    });
    const canvas = Object.assign(document.createElement("canvas"), { width: this.columns, height: this.rows });
    canvas.getContext("2d").putImageData(pixels, 0, 0);
    return canvas;
  }
}

class MapView {
  // `plain` leaves out the graticule and the scale bar.
  constructor(node, basemap, cells, { title, tallest, plain = false, hatched = !plain, stations = false }) {
    Object.assign(this, { node, basemap, cells, tallest, plain, hatched, stations, lattice: basemap.lattice.map(unpack) });
    this.canvas = element(node, "canvas", { role: "img", "aria-label": title });
    this.pen = this.canvas.getContext("2d");
    offerTip(this.canvas, (event) => this.readOut(this.positionOf(event)));
  }

  // How far from a cell's middle a pointer still means that cell.
  get reach() {
    return Math.max(0.75 * this.cells.step, 10 / this.zoom);
  }

  // Longitude and latitude, between the points of the lattice that spans the frame.
  degreesAt([x, y]) {
    const [left, top, right, bottom] = this.basemap.frame;
    const side = Math.sqrt(this.lattice[0].length);
    const [across, down] = [(x - left) / (right - left), (y - top) / (bottom - top)].map((share) => share * (side - 1));
    const [column, row] = [across, down].map((at) => Math.max(0, Math.min(side - 2, Math.floor(at))));
    const mix = (from, to, share) => from + (to - from) * share;
    const along = (degrees, line) => mix(degrees[line * side + column], degrees[line * side + column + 1], across - column);
    const [lon, lat] = this.lattice.map((degrees) => mix(along(degrees, row), along(degrees, row + 1), down - row));
    return [((lon + 540) % 360) - 180, lat];
  }

  // The reverse, by Newton's method from the middle of the frame.
  positionAt([lon, lat]) {
    const [left, top, right, bottom] = this.basemap.frame;
    const miss = (position) => this.degreesAt(position).map((at, axis) => (((axis ? lat : lon) - at + 540) % 360) - 180);
    let [x, y] = [(left + right) / 2, (top + bottom) / 2];
    for (let round = 0; round < 8; round++) {
      const [east, north] = miss([x, y]);
      const [[a, c], [b, d]] = [[x + 1, y], [x, y + 1]].map(miss).map((off) => [east - off[0], north - off[1]]);
      [x, y] = [x + (d * east - b * north) / (a * d - b * c), y + (a * north - c * east) / (a * d - b * c)];
    }
    return Math.hypot(...miss([x, y])) < 0.01 ? [x, y] : [NaN, NaN];
  }

  placeName(position) {
    const [lon, lat] = this.degreesAt(position);
    const degrees = (value, letters) => `${Math.abs(value).toFixed(this.basemap.cellKm < 2 ? 3 : 2)}°${letters[Number(value >= 0)]}`;
    return `${degrees(lat, "SN")}, ${degrees(lon, "WE")}`;
  }

  zonesAt([x, y]) {
    const crosses = ([x1, y1], [x2, y2]) => y1 > y !== y2 > y && x < x1 + ((y - y1) * (x2 - x1)) / (y2 - y1);
    const holds = ({ rings }) => rings.flatMap((ring) => ring.slice(1).filter((point, index) => crosses(ring[index], point))).length % 2;
    return this.basemap.zones.filter(holds).map(({ name }) => name);
  }

  readOut(position) {
    const cell = this.cells.nearest(position, this.reach);
    const near = ({ at }) => Math.hypot(at[0] - position[0], at[1] - position[1]) * this.zoom < 7;
    const value = cell < 0 ? [] : [describe(this.layer, this.values[cell]) + (this.cells.isUnfamiliar(cell) ? ", extrapolated" : "")];
    const station = this.stations ? this.basemap.stations.filter(near).slice(0, 1).map(({ name }) => name) : [];
    return [...value, ...station, ...this.zonesAt(position), this.placeName(position)].join("\n");
  }

  // The rows of a CSV: each cell's place, and its value in each of `maps`, which are [title, layer, values].
  rows(maps) {
    const headings = maps.map(([title, { unit }]) => (unit ? `${title} (${unit})` : title));
    return [["Longitude", "Latitude", ...headings, "Extrapolated"], ...this.cells.squares.map((_, cell) => [
      ...this.degreesAt(this.cells.centre(cell)).map((degrees) => degrees.toFixed(3)),
      ...maps.map(([, layer, values]) => valueIn(layer, values[cell])), this.cells.isUnfamiliar(cell) ? "yes" : "no",
    ])];
  }

  toPixels([x, y]) {
    return [this.origin[0] + x * this.zoom, this.origin[1] + y * this.zoom];
  }

  positionOf(event) {
    return [(event.offsetX - this.origin[0]) / this.zoom, (event.offsetY - this.origin[1]) / this.zoom];
  }

  draw(values, layer, chosen = -1, zone = null) {
    const { pen, cells } = Object.assign(this, { values, layer });
    this.fit();
    if (!this.plain) this.drawGraticule();
    pen.imageSmoothingEnabled = false;
    const side = cells.step * this.zoom;
    pen.drawImage(cells.image(values, layer), ...this.origin, cells.columns * side, cells.rows * side);
    if (this.hatched) this.drawHatching(side);
    if (!this.plain) this.stroke(this.basemap.zones.flatMap(({ rings }) => rings), "#1d273199", 0.7);
    if (zone) this.stroke(zone.rings, "#d55e00", 2.5);
    this.stroke(this.basemap.outline, "#1d2731", this.plain ? 0.6 : 1);
    if (!this.plain) this.drawScaleBar();
    if (this.stations) this.drawStations();
    if (chosen >= 0) this.drawMarker(this.toPixels(cells.centre(chosen)), Math.max(side, 10));
  }

  fit() {
    const [left, top, right, bottom] = this.basemap.frame;
    const [width, sharpness] = [this.node.clientWidth || UNSEEN_WIDTH, Math.max(2, devicePixelRatio)];
    this.zoom = Math.min(width / (right - left), this.tallest / (bottom - top));
    const height = Math.round((bottom - top) * this.zoom) + (this.plain ? 0 : 18);
    this.origin = [(width - (left + right) * this.zoom) / 2, -top * this.zoom];
    // The frame in pixels; under it are the meridians' labels.
    this.box = [this.toPixels([left, top]), this.toPixels([right, bottom])].flat();
    Object.assign(this.canvas, { width: width * sharpness, height: height * sharpness });
    this.pen.scale(sharpness, sharpness);
    this.pen.font = `11px ${getComputedStyle(this.node).fontFamily}`;
    this.pen.lineJoin = "round";
  }

  stroke(lines, colour, width) {
    this.pen.beginPath();
    for (const points of lines) {
      points.forEach((point, index) => this.pen[index ? "lineTo" : "moveTo"](...this.toPixels(point)));
    }
    Object.assign(this.pen, { strokeStyle: colour, lineWidth: width }).stroke();
  }

  write(text, x, y, textAlign, colour = "#566370") {
    Object.assign(this.pen, { textAlign, fillStyle: colour, strokeStyle: "#ffffffd9", lineWidth: 2.5 });
    this.pen.strokeText(text, x, y);
    this.pen.fillText(text, x, y);
  }

  drawGraticule() {
    const { pen, box: [left, top, right, bottom] } = this;
    pen.save();
    pen.beginPath();
    pen.rect(left, top, right - left, bottom - top);
    Object.assign(pen, { fillStyle: "#f7f8f9" }).fill();
    pen.clip();
    this.stroke(this.basemap.graticule.map((line) => line.points), "#dde2e6", 1);
    pen.restore();
    for (const { axis, label, points } of this.basemap.graticule) {
      const at = crossing(points.map((point) => this.toPixels(point)), 1 - axis, axis ? left + 18 : bottom - 4);
      if (axis === 0 && at > left + 18 && at < right - 18) this.write(label, at, bottom + 14, "center");
      if (axis === 1 && at > top + 16 && at < bottom - 4) this.write(label, left + 4, at - 3, "left");
    }
  }

  drawHatching(side) {
    const { pen, cells, box: [left, top, right, bottom] } = this;
    pen.save();
    pen.beginPath();
    for (const square of cells.unfamiliar) {
      pen.rect(this.origin[0] + (square % cells.columns) * side, this.origin[1] + Math.floor(square / cells.columns) * side, side, side);
    }
    pen.clip();
    // Light and dark lines in turn, to show on every colour.
    for (const [strokeStyle, shift] of [["#ffffffcc", 1.4], ["#1d2731", 0]]) {
      pen.beginPath();
      for (let x = left + shift; x < right + bottom - top; x += 5) {
        pen.moveTo(x, top);
        pen.lineTo(x - (bottom - top), bottom);
      }
      Object.assign(pen, { strokeStyle, lineWidth: 0.9 }).stroke();
    }
    pen.restore();
  }

  drawScaleBar() {
    const [left, , right, bottom] = this.box;
    const pixelsPerKm = this.zoom / this.basemap.cellKm;
    const km = roundStep((right - left) / 12 / pixelsPerKm);
    Object.assign(this.pen, { fillStyle: "#566370" }).fillRect(right - 10, bottom - 10, -km * pixelsPerKm, 2);
    this.write(`${format(km, 2)} km`, right - 10, bottom - 15, "right");
  }

  drawStations() {
    const { pen, basemap: { stations } } = this;
    const named = stations.length <= MOST_NAMED_STATIONS;
    const taken = [];
    for (const { name, at } of stations) {
      const [x, y] = this.toPixels(at);
      pen.beginPath();
      pen.arc(x, y, named ? 3.2 : 2, 0, 2 * Math.PI);
      Object.assign(pen, { fillStyle: "#fff", strokeStyle: "#1d2731", lineWidth: named ? 1.2 : 0.8 }).fill();
      pen.stroke();
      if (!named) continue;
      const width = pen.measureText(name).width;
      const start = x + 6 + width < this.box[2] ? x + 6 : x - 6 - width;
      if (taken.some(([from, to, level]) => from < start + width && to > start && Math.abs(level - y) < 12)) continue;
      taken.push([start, start + width, y]);
      this.write(name, start, y + 4, "left", "#1d2731");
    }
  }

  drawMarker([x, y], side) {
    for (const [strokeStyle, lineWidth] of [["#fff", 5], ["#d55e00", 2.5]]) {
      Object.assign(this.pen, { strokeStyle, lineWidth }).strokeRect(x - side / 2, y - side / 2, side, side);
    }
  }
}

// A line's other coordinate where its coordinate `axis` is `level`.
function crossing(points, axis, level) {
  for (let index = 1; index < points.length; index++) {
    const [from, to] = [points[index - 1], points[index]];
    const share = (level - from[axis]) / (to[axis] - from[axis]);
    if (share >= 0 && share <= 1) return from[1 - axis] + share * (to[1 - axis] - from[1 - axis]);
  }
  return NaN;
}

// With `cells`, the key also explains any hatching.
function drawKey(node, layer, values, cells) {
  node.replaceChildren();
  if (!layer.classes) drawRamp(node, layer, values);
  const entries = Object.values(layer.classes ?? {});
  if (cells?.unfamiliar.size) entries.push(["Extrapolated: do not rely on it", "var(--hatching)"]);
  const legend = element(node, "div", { class: "legend" });
  for (const [name, background] of entries) {
    element(element(legend, "span"), "i", { style: `height:11px;background:${background}` }).after(name);
  }
}

// An end is marked ≤ or ≥ where some values lie beyond it.
function drawRamp(node, { low, high, colours, unit }, values) {
  element(node, "div", {}, unit);
  element(node, "div", { class: "ramp", style: `background:linear-gradient(to right,${colours})` });
  const ticks = element(node, "div", { class: "ticks" });
  const tick = (value, sign = "") =>
    element(ticks, "span", { style: `left:${(100 * (value - low)) / (high - low)}%` }, sign + format(value, 2));
  const clear = (high - low) / 7;
  tick(low, values.some((value) => value < low - clear / 100) ? "≤ " : "");
  multiples(roundStep((high - low) / 6), low + clear, high - clear).forEach((value) => tick(value));
  tick(high, values.some((value) => value > high + clear / 100) ? "≥ " : "");
}
