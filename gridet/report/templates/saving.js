// Numbers that the page holds, as files to save.

function csvField(value) {
  if (typeof value === "number") return Number.isFinite(value) ? String(Number(value.toFixed(2)) + 0) : "";
  // A spreadsheet would run text that starts like a formula, and cannot read a typographer's minus.
  const text = (value ?? "").replaceAll("−", "-").replace(/^(?!-?[\d.]+$)(?=\s*[=+\-@])/, "'");
  return /[",;\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function chartRows({ step, labels, marks, unit }) {
  const columns = marks.toReversed().flatMap(({ name, values, lower }) =>
    (lower ? [[`${name} from`, lower], [`${name} to`, values]] : [[name, values]]));
  return [
    [step, ...columns.map(([name]) => `${name} (${unit})`)],
    ...labels.map((label, index) => [label, ...columns.map(([, values]) => values[index])]),
  ];
}

// The file is made when the link is followed. Its first mark tells Excel that it is UTF-8.
function offerCsv(link, name, rows) {
  link.download = `${name.toLowerCase().replace(/[^\p{L}\d.]+/gu, "-")}.csv`;
  link.onclick = () => {
    const lines = rows().map((row) => `${row.map(csvField).join(",")}\n`);
    link.href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  };
}
