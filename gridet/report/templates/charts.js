// Line and bar charts in SVG. Text is only ever set through textContent.

function element(parent, tag, attributes = {}, text = "") {
  const inSvg = tag === "svg" || parent instanceof SVGElement;
  const node = inSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

function format(value, decimals = 0) {
  if (!Number.isFinite(value)) return "–";
  const rounded = Number(value.toFixed(decimals)) + 0;
  return rounded.toLocaleString("en", { maximumFractionDigits: decimals }).replace("-", "−");
}

// Words beside the pointer or above the finger, and so always in view. Empty `text` hides them.
function showTip(event, text) {
  const tip = document.getElementById("tip");
  Object.assign(tip, { textContent: text, hidden: !text });
  const above = event.clientY - tip.offsetHeight - (event.pointerType === "touch" ? 36 : 14);
  const left = Math.min(event.clientX - tip.offsetWidth / 2, document.documentElement.clientWidth - tip.offsetWidth - 4);
  tip.style.translate = `${Math.max(4, left) + scrollX}px ${(above > 44 ? above : event.clientY + 28) + scrollY}px`;
}

// A finger leaves as it lifts, so its tip stays until the next touch.
function offerTip(node, textAt) {
  node.onpointerdown = node.onpointermove = (event) => showTip(event, textAt(event));
  node.onpointerleave = (event) => event.pointerType === "touch" || showTip(event, "");
}

// The least of 1, 2 or 5 times a power of ten that is not under `least`.
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= least * 0.999);
}

function multiples(step, low, high) {
  const values = [];
  for (let count = Math.ceil(low / step - 1e-6); count * step <= high + step * 1e-6; count++) values.push(count * step);
  return values;
}

function whenWidthChanges(node, draw) {
  let width = node.clientWidth;
  draw();
  new ResizeObserver(() => {
    if (node.clientWidth === width || !node.clientWidth) return;
    width = node.clientWidth;
    requestAnimationFrame(draw);
  }).observe(node);
}

// Round years, or evenly spaced months, as far apart as their labels need.
function labelled(labels, room) {
  if (/^\d+$/.test(labels[0])) {
    const step = Math.max(1, roundStep(46 / room));
    return labels.map((label) => (label % step ? "" : label));
  }
  if (/^\d/.test(labels[0])) {
    const step = [1, 2, 3, 6, 12, 24].find((months) => months * room >= 64) ?? labels.length;
    return labels.map((label, index) => (index % step ? "" : label));
  }
  return labels.map((label) => label.slice(0, room < 32 ? 1 : 3));
}

function linePath(values, x, y) {
  const joins = (index) => Number.isFinite(values[index - 1]);
  const point = (value, index) => `${joins(index) ? "L" : "M"}${x(index).toFixed(1)},${y(value).toFixed(1)}h0`;
  return Array.from(values, (value, index) => (Number.isFinite(value) ? point(value, index) : "")).join("");
}

function drawMark(svg, mark, x, y, room) {
  const { kind, values, colour } = mark;
  if (kind === "bars") {
    values.forEach((value, index) => {
      if (!Number.isFinite(value)) return;
      const width = Math.min(room * 0.68, 30);
      element(svg, "rect", { x: x(index) - width / 2, y: y(value), width, height: y(0) - y(value), fill: colour });
    });
  } else if (kind === "band") {
    const edge = (side) => side.flatMap((value, index) => (Number.isFinite(value) ? [[x(index), y(value)]] : []));
    element(svg, "polygon", { points: [...edge(values), ...edge(mark.lower).reverse()].join(" "), fill: colour });
  } else {
    const dashed = kind === "dashed";
    element(svg, "path", {
      d: linePath(values, x, y), fill: "none", stroke: colour, "stroke-width": dashed ? 1.5 : 2.2,
      "stroke-dasharray": dashed ? "5 4" : "none", "stroke-linejoin": "round", "stroke-linecap": "round",
    });
  }
}

function drawLegend(legend, { marks, unit }) {
  for (const { kind, name, colour } of marks.toReversed()) {
    const style = kind === "bars" || kind === "band" ? `height:10px;background:${colour}`
      : `border-top:2px ${kind === "dashed" ? "dashed" : "solid"} ${colour}`;
    const entry = element(legend, "span");
    element(entry, "i", { style });
    entry.append(name);
  }
  element(legend, "span", { class: "at" }, unit);
}

function readOut({ labels, marks }, index) {
  const lines = marks.toReversed().filter(({ kind }) => kind !== "dashed").map(({ name, values, lower }) =>
    `${name}: ${lower ? `${format(lower[index])} to ` : ""}${format(values[index])} mm`);
  return [labels[index], ...lines].join("\n");
}

// chart: { labels, marks: [{ kind, name, colour, values }], unit, height, title, chosen, choose }
function drawChart(node, chart) {
  const { labels, marks, height } = chart;
  const [width, left, top, bottom] = [node.clientWidth, 38, 10, height - 22];
  const highest = Math.max(1, ...marks.flatMap((mark) => Array.from(mark.values).filter(Number.isFinite)));
  const step = roundStep(highest / 5);
  const ceiling = Math.max(highest * 1.03, Math.floor(highest / step) * step);
  const room = (width - left - 6) / labels.length;
  const x = (index) => left + (index + 0.5) * room;
  const y = (value) => bottom - (value / ceiling) * (bottom - top);

  node.replaceChildren();
  drawLegend(element(node, "div", { class: "legend" }), chart);
  const svg = element(node, "svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": chart.title });
  for (const value of multiples(step, 0, ceiling)) {
    element(svg, "line", { x1: left, x2: width, y1: y(value), y2: y(value), stroke: value ? "#e8ebee" : "#8793a0" });
    element(svg, "text", { x: left - 6, y: y(value) + 4, "text-anchor": "end" }, format(value, 1));
  }
  labelled(labels, room).forEach((label, index) => {
    const at = Math.min(x(index), width - 3.8 * label.length);
    if (label) element(svg, "text", { x: at, y: height - 5, "text-anchor": "middle" }, label);
  });
  for (const mark of marks) drawMark(svg, mark, x, y, room);

  const cursor = element(svg, "line", { y1: top, y2: bottom, stroke: "#1d2731", "stroke-opacity": 0.45 });
  const point = (index) => cursor.setAttribute("transform", `translate(${index === undefined ? -9 : x(index)})`);
  const indexAt = (event) => {
    const index = Math.floor((event.clientX - svg.getBoundingClientRect().left - left) / room);
    return Math.max(0, Math.min(labels.length - 1, index));
  };
  offerTip(svg, (event) => {
    point(indexAt(event));
    return readOut(chart, indexAt(event));
  });
  svg.addEventListener("pointerleave", (event) => event.pointerType === "touch" || point(chart.chosen));
  svg.onclick = (event) => chart.choose?.(indexAt(event));
  point(chart.chosen);
}
