// All that the page says about the lessons.

import { html, number } from "./dom.js";

export const lessons = [
  {
    name: "Add it up",
    question: "When does the bar light?",
    steps: [
      "Change the counts with the buttons on A and B.",
      "Each count is multiplied by its weight, and Z adds them up.",
      "Which count matters more? Why?",
    ],
    buttonsOfZ: ["", ""],
  },
  {
    name: "Teach it",
    question: "Can you teach it a rule?",
    steps: [
      "Agree on a rule, such as “light up when A is 2 or more”.",
      "Set the counts. Then mark the answer on Z: button A for wrong, B for right.",
      "Go on until it is always right. A+B on Z starts again.",
    ],
    buttonsOfZ: ["Wrong", "Right"],
  },
  {
    name: "A network learns",
    question: "One or the other, but not both",
    steps: [
      "One neuron cannot learn this rule, but a network can. At first it only guesses.",
      "On Z, button A trains slowly and B fast. Press again to pause.",
      "When Z smiles, test it. A+B on Z starts again.",
    ],
    buttonsOfZ: ["Slow", "Fast"],
  },
];

/** Nine networks in ten have learnt in half as many examples. */
const stuckAfter = 400;

export const isInput = (role) => role === "A" || role === "B";
export const neuronOf = (group, role) => group.neurons.find((neuron) => neuron.role === role);
export const hasHiddenLayer = (group) => group.neurons.length > 3;

export function jobOf(role) {
  return isInput(role) ? "input" : ({ Z: "output", M: "monitor" }[role] ?? "hidden");
}

export function buttonLabels(device, lesson) {
  if (device.grounded) return ["Role", "Group"];
  if (isInput(device.role)) return ["−1", "+1"];
  return device.role === "Z" && lesson ? lessons[lesson - 1].buttonsOfZ : ["", ""];
}

const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const listed = (items) => new Intl.ListFormat("en-GB").format(items);
const rolesThatAre = (group, presence) =>
  group.neurons.filter((neuron) => neuron.presence === presence).map((neuron) => neuron.role);

/** A few words on how a group is doing, and their mood. */
export function statusOf(group) {
  const { output } = group;
  if (!output) {
    const clashes = rolesThatAre(group, "clash");
    const missing = rolesThatAre(group, "missing");
    const faults = clashes.map((role) => `Two are ${role}`);
    const verb = missing.length > 1 ? "are" : "is";
    if (missing.length) faults.push(`${listed(missing)} ${verb} missing`);
    return { mood: "trouble", text: faults.join(" · ") || "Nobody is heard" };
  }
  if (!hasHiddenLayer(group)) {
    return { mood: "fine", text: output.step ? counted(output.step, "mark") : "All here" };
  }
  const examples = counted(output.step, "example");
  if (output.learnt && !output.training) return { mood: "done", text: `Learnt it in ${examples}` };
  if (output.step >= stuckAfter) return { mood: "trouble", text: "Stuck: press A+B on Z" };
  if (output.training) return { mood: "busy", text: `Learning: ${examples}` };
  return { mood: "fine", text: output.step ? `Paused after ${examples}` : "Ready to learn" };
}

/** What the network is doing, in a sentence. */
export function storyOf(group) {
  const { output } = group;
  if (!output) {
    const fix = rolesThatAre(group, "clash").length
      ? "Use pin 1 to give one of the two another role."
      : "Check the power, role and group, and that pin 1 is free.";
    return `${statusOf(group).text}. ${fix}`;
  }
  const [a, b] = output.counts;
  const verdict = html("b", { class: output.yes ? "yes" : "" }, output.yes ? "yes" : "no");
  if (hasHiddenLayer(group)) {
    const { value } = neuronOf(group, "Z");
    const sure = number(100 * (output.yes ? value : 1 - value), 0);
    return [`A is ${a} and B is ${b}. Z is ${sure}% sure that the answer is `, verdict, "."];
  }
  const [first, second] = ["A", "B"].map((role) => number(neuronOf(group, role).weights[0]));
  const threshold = number(-neuronOf(group, "Z").bias);
  return [
    html("span", { class: "sum" }, `${a} × ${first} + ${b} × ${second} = ${number(output.sum)}`),
    `. That is ${output.yes ? "" : "not "}more than ${threshold}, so the answer is `, verdict, ".",
  ];
}

/** What a perceptron's last mark did, a line for each change. */
export function lastMarkOf({ step, nudge, taught }) {
  if (step === 0) return ["No marks yet."];
  if (nudge === 0) return [`Mark ${step}: right!`, "Nothing had to change."];
  const move = (what, change) => {
    if (change === 0) return `${what} stayed.`;
    return `${what} went ${change > 0 ? "up" : "down"} by ${number(Math.abs(change))}.`;
  };
  return [
    `Mark ${step}: wrong.`,
    move("A’s weight", nudge * taught[0]),
    move("B’s weight", nudge * taught[1]),
    move("The threshold", -nudge),
  ];
}
