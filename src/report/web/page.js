// Draws the JSON of a `Page`. Its texts reach the document as text nodes and never as markup.
"use strict";

const POLL_MS = 500;

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function themed(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(name).trim();
}

// Numbers. An axis leaves out the zeros that make a column line up.

const numberFormat = (options) => new Intl.NumberFormat("en", options).format;
const whole = numberFormat({maximumFractionDigits: 0});
const upToFour = numberFormat({maximumSignificantDigits: 4});
const upToThree = numberFormat({maximumSignificantDigits: 3});
const exactlyFour = numberFormat({minimumSignificantDigits: 4, maximumSignificantDigits: 4});

const UNITS = {
  count: whole,
  number(value, brief) {
    const size = Math.abs(value);
    if (size !== 0 && (size < 1e-4 || size >= 1e9)) return value.toExponential(brief ? 1 : 2);
    if (size >= 1000) return whole(value);
    return brief || size === 0 ? upToFour(value) : exactlyFour(value);
  },
  share: (value, brief) => (brief ? upToFour(100 * value) : (100 * value).toFixed(2)) + "%",
  bytes(value) {
    const power = Math.min(4, Math.floor(Math.log2(Math.max(1, value)) / 10));
    return `${upToThree(value / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
  },
  seconds(value) {
    if (value > 0 && value < 1) return `${upToThree(1000 * value)} ms`;
    if (value < 120) return `${upToThree(value)} s`;
    return value < 7200 ? `${upToThree(value / 60)} min` : `${upToThree(value / 3600)} h`;
  },
};

function spell(value, unit, brief = false) {
  return typeof value === "number" ? UNITS[unit](value, brief) : value ?? "";
}

// Each view is a node and a function that shows a part in it, again and again on a live page.

function textView(tag) {
  const node = element(tag);
  return {node, show: (part) => node.replaceChildren(part.text)};
}

function figuresView() {
  const node = element("dl", {className: "figures"});
  const tile = ({name, unit, value, note}) => element("div", {},
    element("dt", {}, name),
    element("dd", {className: "value"}, spell(value, unit)),
    element("dd", {className: "note"}, note));
  return {node, show: (part) => node.replaceChildren(...part.figures.map(tile))};
}

function card({kind, title}, ...content) {
  return element("section", {className: `card ${kind}`},
    element("h3", {}, title),
    element("p", {className: "note"}),
    element("div", {className: "body"}, ...content));
}

const collator = new Intl.Collator("en", {numeric: true});

/** Blanks come last, whichever the direction. */
function compareCells(left, right, direction) {
  const isBlank = (cell) => cell === null || cell === "";
  if (isBlank(left) || isBlank(right)) return isBlank(left) - isBlank(right);
  const difference = left - right;  // Texts such as "0.01" are numbers too.
  return direction * (Number.isNaN(difference) ? collator.compare(left, right) : difference);
}

function tableView(part) {
  const head = element("tr");
  const body = element("tbody");
  const more = element("button", {className: "more"});
  const node = card(part, element("table", {}, element("thead", {}, head), body));
  node.append(more);
  let order = null;
  let limit = part.first_rows;

  function header({name}, column) {
    const button = element("button", {}, name);
    button.onclick = () => {
      order = {column, direction: order?.column === column ? -order.direction : 1};
      show(part);
    };
    return element("th", {scope: "col"}, button);
  }

  function show(latest) {
    part = latest;
    const {columns, rows} = part;
    node.classList.toggle("narrow", columns.length <= 5);
    // The buttons stay while their names do, so that an update cannot swallow a click.
    if (head.textContent !== columns.map(({name}) => name).join("")) {
      head.replaceChildren(...columns.map(header));
    }
    const classes = columns.map((_, column) =>
      rows.some((row) => typeof row[column] === "number") ? "numeric" : "");
    [...head.children].forEach((cell, column) => {
      const sorted = order?.direction > 0 ? "ascending" : "descending";
      Object.assign(cell, {className: classes[column], ariaSort: order?.column === column ? sorted : null});
    });
    const indices = [...rows.keys()];
    if (order) {
      indices.sort((a, b) => compareCells(rows[a][order.column], rows[b][order.column], order.direction));
    }
    const marked = new Set(part.marked);
    body.replaceChildren(...indices.slice(0, limit).map((index) =>
      element("tr", {className: marked.has(index) ? "marked" : ""}, ...rows[index].map((cell, column) =>
        element("td", {className: classes[column], title: cell ?? ""}, spell(cell, columns[column].unit))))));
    more.hidden = rows.length <= limit;
    more.textContent = `Show all ${whole(rows.length)} rows`;
  }

  more.onclick = () => {
    limit = Infinity;
    show(part);
  };
  return {node, show};
}

function matrixView(part) {
  const table = element("table");
  const header = (name, scope) => element("th", {scope, title: name}, element("span", {}, name));
  table.classList.toggle("upright", part.names.some(({length}) => length > Math.max(3, 24 / part.names.length)));

  function line({names, counts}, row) {
    const cells = counts.slice(row * names.length, (row + 1) * names.length);
    const total = Math.max(1, cells.reduce((sum, count) => sum + count));
    return element("tr", {}, header(names[row], "row"), ...cells.map((count, column) => {
      const shade = Math.sqrt(count / total);  // The root keeps rare mistakes visible.
      const cell = element("td", {title: `${names[row]} \u2192 ${names[column]}`}, whole(count));
      cell.style.setProperty("--shade", `${100 * shade}%`);
      cell.classList.toggle("right", row === column);
      cell.classList.toggle("deep", shade > 0.7);
      cell.classList.toggle("none", count === 0);
      return cell;
    }));
  }

  const show = (latest) => table.replaceChildren(
    element("tr", {}, element("th"), ...latest.names.map((name) => header(name, "col"))),
    ...latest.names.map((_, row) => line(latest, row)));
  return {node: card(part, table), show};
}

function datasetsOf(series, owner) {
  const palette = themed("--palette").split(/\s+/);
  const colour = palette[series.colour % palette.length];
  const points = (values) => values.map((y, index) => ({x: series.x[index], y}));
  const isDots = series.style === "dots";
  const line = {
    owner,
    label: series.name,
    data: points(series.y),
    borderColor: colour,
    backgroundColor: isDots && series.y.length > 50 ? colour + "66" : colour,
    borderWidth: isDots ? 0 : 2,
    borderDash: series.style === "dashed" ? [5, 4] : [],
    showLine: !isDots,
    pointRadius: isDots || series.y.length === 1 ? 3 : 0,
  };
  if (series.low.length === 0) return [line];
  const edge = {owner, isEdge: true, showLine: true, borderWidth: 0, pointRadius: 0, pointHoverRadius: 0};
  return [line, {...edge, data: points(series.low)},
    {...edge, data: points(series.high), fill: "-1", backgroundColor: colour + "22"}];
}

/** Chart.js would count 1, 51, 101, and bytes in thousands. */
function roundTicks({min, max}, unit, log) {
  const multiples = (step) => Array.from({length: Math.floor(max / step) - Math.ceil(min / step) + 1},
    (_, index) => (Math.ceil(min / step) + index) * step);
  const powers = (base, leads) => Array.from({length: 60}, (_, index) => base ** (index - 30))
    .flatMap((power) => leads.map((lead) => lead * power));
  if (!log) {
    const step = powers(10, [1, 2, 5]).find((size) => size >= Math.max(1, (max - min) / 7));
    return multiples(step);
  }
  const choices = unit === "bytes" ? [powers(32, [1]), powers(4, [1]), powers(4, [1, 2])]
    : [powers(10, [1]), powers(10, [1, 2, 5]), powers(10, [1, 2, 3, 4, 5, 6, 7, 8, 9])];
  return choices.map((values) => values.filter((value) => value >= min && value <= max))
    .find((values) => values.length >= 3) ?? [min, max];
}

function scaleOf({name, unit, log, low, high}) {
  return {
    type: log ? "logarithmic" : "linear",
    min: low,
    max: high,
    title: {display: name !== "", text: name, color: themed("--faint")},
    grid: {color: themed("--rule"), drawBorder: false},
    ticks: {
      color: themed("--faint"),
      maxRotation: 0,
      maxTicksLimit: 9,
      includeBounds: false,
      callback: (value) => spell(value, unit, true),
    },
    afterBuildTicks(scale) {
      if (log || unit === "count") scale.ticks = roundTicks(scale, unit, log).map((value) => ({value}));
    },
  };
}

function chartOptions(part, toggle) {
  const {x, y} = part;
  const hasDots = part.series.some(({style}) => style === "dots");
  return {
    animation: false,
    maintainAspectRatio: false,
    interaction: {mode: "nearest", axis: hasDots ? "xy" : "x", intersect: false},
    scales: {x: {...scaleOf(x), bounds: hasDots ? "ticks" : "data"}, y: scaleOf(y)},
    plugins: {
      legend: {
        display: part.series.length > 1 || !hasDots,
        position: "bottom",
        labels: {
          color: themed("--ink"),
          boxWidth: 18,
          boxHeight: hasDots ? 6 : 0,
          filter: (item, {datasets}) => !datasets[item.datasetIndex].isEdge,
        },
        onClick: (_, item, {chart}) => toggle(chart.data.datasets[item.datasetIndex].owner),
      },
      tooltip: {
        filter: ({dataset}) => !dataset.isEdge,
        callbacks: {
          title: ([item]) => item && `${x.name} ${spell(item.parsed.x, x.unit)}`,
          label: ({dataset, parsed}) => `${dataset.label}: ${spell(parsed.y, y.unit)}`,
        },
      },
    },
  };
}

function chartView(part) {
  const canvas = element("canvas", {role: "img", ariaLabel: part.title});
  const hidden = new Set();
  let chart = null;

  function toggle(owner) {
    if (!hidden.delete(owner)) hidden.add(owner);
    show(part);
  }

  function show(latest) {
    part = latest;
    const datasets = part.series.flatMap(datasetsOf);
    for (const dataset of datasets) dataset.hidden = hidden.has(dataset.owner);
    const options = chartOptions(part, toggle);
    if (chart) {
      Object.assign(chart, {data: {datasets}, options}).update();
    } else {
      chart = new Chart(canvas, {type: "scatter", data: {datasets}, options});
    }
  }

  return {node: card(part, canvas), show, remove: () => chart.destroy()};
}

const VIEWS = {
  heading: () => textView("h2"),
  text: () => textView("p"),
  figures: figuresView,
  table: tableView,
  matrix: matrixView,
  chart: chartView,
};

// The page. A part keeps its view, and with it the reader's sorting, from one update to the next.

let views = new Map();

function render(page) {
  document.title = `${page.title} \u00B7 Fedling`;
  document.querySelector("h1").textContent = page.title;
  document.querySelector("#subtitle").textContent = page.subtitle;
  const earlier = views;
  views = new Map();
  for (const part of page.parts) {
    let key = `${part.kind} ${part.title}`;
    while (views.has(key)) key += "'";
    views.set(key, Object.assign(earlier.get(key) ?? VIEWS[part.kind](part), {part}));
    earlier.delete(key);
  }
  for (const view of earlier.values()) {
    view.remove?.();
    view.node.remove();
  }
  const main = document.querySelector("main");
  [...views.values()].forEach(({node}, index) => {
    if (main.children[index] !== node) main.insertBefore(node, main.children[index] ?? null);
  });
  for (const view of views.values()) {
    const text = JSON.stringify(view.part);
    if (text === view.shown) continue;
    view.shown = text;
    view.node.querySelector(":scope > .note")?.replaceChildren(view.part.note);
    view.show(view.part);
  }
}

function showState(textContent, className = "") {
  Object.assign(document.querySelector("#state"), {textContent, className});
}

/** It keeps asking after a failure, since a leader that has stopped may be resumed. */
async function follow() {
  showState("live", "live");
  for (let isLive = true; isLive;) {
    await new Promise((resume) => setTimeout(resume, POLL_MS));
    const page = await fetch("page.json").then((reply) => reply.json()).catch(() => null);
    if (page === null) {
      showState("disconnected");
      continue;
    }
    render(page);
    isLive = page.live;
    isLive ? showState("live", "live") : showState("ended");
  }
}

Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
matchMedia("(prefers-color-scheme: dark)").onchange = () => {
  for (const view of views.values()) view.show(view.part);
};
const firstPage = JSON.parse(document.querySelector("#content").textContent);
render(firstPage);
if (firstPage.live) follow();
