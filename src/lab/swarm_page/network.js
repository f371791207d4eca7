// Pictures of a group: its network, its answers and its mistakes.

import { html, number, svg } from "./dom.js";
import { hasHiddenLayer, isInput, neuronOf, statusOf } from "./words.js";

function layOut(group) {
  if (!hasHiddenLayer(group)) {
    return { height: 280, radius: 46, A: [80, 62], B: [80, 218], Z: [400, 140] };
  }
  const hidden = Object.fromEntries([..."CDEF"].map((role, row) => [role, [315, 44 + 86 * row]]));
  return { height: 340, radius: 33, A: [50, 66], B: [50, 280], Z: [482, 173], ...hidden };
}

function sinksOf(group, role) {
  if (role === "Z") return [];
  return isInput(role) && hasHiddenLayer(group) ? [..."CDEF"] : ["Z"];
}

/** Returns a line for one weight, and its label, which goes above all the lines. */
function drawWeight(layout, from, to, weight) {
  const [[x1, y1], [x2, y2]] = [layout[from], layout[to]];
  if (weight === undefined) return [svg("line", { class: "wire unknown", x1, y1, x2, y2 }), []];
  const sign = weight < 0 ? "against" : "for";
  const along = to === "Z" ? 0.5 : 0.35;  // Short of where the lines cross.
  const place = `translate(${x1 + along * (x2 - x1)} ${y1 + along * (y2 - y1)})`;
  const width = 1.5 + 2.2 * Math.min(Math.abs(weight), 6);
  return [
    svg("line", { class: `wire ${sign}`, x1, y1, x2, y2, "stroke-width": width }),
    svg("g", { transform: place },
      svg("g", { class: `weight ${sign}` },
        svg("rect", { x: -30, y: -12, width: 60, height: 24, rx: 12 }),
        svg("text", {}, `× ${number(weight)}`))),
  ];
}

function drawNeuron(group, layout, { role, presence, value }) {
  const { radius } = layout;
  let shown = { missing: "?", clash: "✕" }[presence];
  if (role === "Z" && !group.output) shown ??= "…";
  shown ??= role === "Z" && !hasHiddenLayer(group) ? number(group.output.sum) : number(value);
  const badge = `translate(${0.8 * radius} ${-0.85 * radius})`;
  return svg("g", { class: `neuron ${presence}`, transform: `translate(${layout[role]})` },
    svg("circle", { r: radius }),
    svg("text", { class: "value" }, shown),
    svg("g", { class: "badge", transform: badge },
      svg("circle", { r: 0.22 * radius + 6 }),
      svg("text", {}, role)));
}

function drawBar(group, layout) {
  const [x, y] = layout.Z;
  const { output } = group;
  const parts = [0, 1, 2, 3, 4].map((row) =>
    svg("rect", { x: 552, y: y - 72 + 30 * row, width: 36, height: 24, rx: 6 }));
  if (output) parts.push(svg("text", { x: 570, y: y + 96 }, output.yes ? "YES" : "NO"));
  const drawing = [
    svg("line", { class: "wire out", x1: x, y1: y, x2: 544, y2: y }),
    svg("g", { class: output?.yes ? "bar lit" : "bar" }, parts),
  ];
  if (output && !hasHiddenLayer(group)) {
    const threshold = number(-neuronOf(group, "Z").bias);
    drawing.push(svg("text", { class: "threshold", x, y: y + 76 }, `more than ${threshold}?`));
  }
  return drawing;
}

export function drawNetwork(group) {
  if (!group.neurons.length) return [];
  const layout = layOut(group);
  const weights = group.neurons.flatMap(({ role, weights }) =>
    sinksOf(group, role).map((sink, index) => drawWeight(layout, role, sink, weights?.[index])));
  const attributes = {
    class: hasHiddenLayer(group) ? "network" : "network perceptron",
    viewBox: `0 0 610 ${layout.height}`,
    role: "img",
    "aria-label": `The network of group ${group.group}. ${statusOf(group).text}.`,
  };
  return svg("svg", attributes,
    weights.map(([line]) => line),
    drawBar(group, layout),
    weights.flatMap(([, label]) => label),
    group.neurons.map((neuron) => drawNeuron(group, layout, neuron)));
}

/** What the network would say to every pair of counts. */
export function drawAnswers({ top_count: top, output }) {
  if (!output) return [];
  const counts = [...Array(top + 1).keys()];
  const cell = (a, b) => {
    const { yes, goal } = output.answers[a * counts.length + b];
    const isNow = a === output.counts[0] && b === output.counts[1];
    const mark = yes === goal ? html("small", { class: "right" }, " ✓") : html("small", {}, " ✗");
    return html("td", { class: `${yes ? "yes" : ""} ${isNow ? "now" : ""}` },
      yes ? "yes" : "no", goal === undefined ? [] : mark);
  };
  return [
    html("caption", {}, "What it would answer"),
    html("tr", {}, html("th"), counts.map((b) => html("th", { scope: "col" }, `B=${b}`))),
    ...counts.map((a) =>
      html("tr", {}, html("th", { scope: "row" }, `A=${a}`), counts.map((b) => cell(a, b)))),
  ];
}

/** How far Z was from the right answers, in each pass through the examples. */
export function drawErrors(errors) {
  const [left, width, height] = [4, 232, 100];
  const stride = width / Math.max(errors.length - 1, 25);
  const points = errors.flatMap((error, epoch) =>
    error === null ? [] : [left + epoch * stride, 4 + height * (1 - error)]);
  const described = { role: "img", "aria-label": "Mistakes over time" };
  return svg("svg", { class: "errors", viewBox: "0 0 240 128", ...described },
    svg("path", { class: "axes", d: `M${left} 4v${height}h${width}` }),
    svg("polyline", { points: points.join(" ") }),
    svg("text", { x: 10, y: 14 }, "how wrong it is"),
    svg("text", { x: 236, y: 122, "text-anchor": "end" }, "practice →"));
}
