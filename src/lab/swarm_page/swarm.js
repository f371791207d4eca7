// The page: asks the program for the class's state, and shows the whole class or one group.

import { byId, html, keepChildren, redraw, setText } from "./dom.js";
import { makeMicrobit, updateMicrobit } from "./microbit.js";
import { drawAnswers, drawErrors, drawNetwork } from "./network.js";
import { hasHiddenLayer, lastMarkOf, lessons, statusOf, storyOf } from "./words.js";

const pollMilliseconds = 80;

let sending = Promise.resolve();

/** One after another, so that presses arrive in their order. The poll reports a failure. */
function send(action) {
  const request = { method: "POST", body: JSON.stringify(action) };
  sending = sending.then(() => fetch("act", request)).catch(() => {});
}

/** Those that the monitor hears, and those that so far only have a micro:bit on the desk. */
function groupsOf(state) {
  const groups = new Map(state.devices.map(({ desk }) => [desk, { group: desk, neurons: [] }]));
  for (const heard of state.groups) groups.set(heard.group, heard);
  return [...groups.values()].sort((first, second) => first.group - second.group);
}

/** Nothing stands for the whole class, which is what a teacher's monitor opens with. */
function chosenGroup(state, groups) {
  if (!location.hash && state.devices.length) return groups[0];
  return groups.find(({ group }) => location.hash === `#group-${group}`);
}

function showHeader(state, groups, chosen) {
  const current = (chosen ?? groups[0])?.lesson;
  keepChildren(byId("lessons"), [1, 2, 3], (lesson) => lesson,
    (lesson) => {
      const button = html("button", {}, html("b", {}, lesson), lessons[lesson - 1].name);
      button.onclick = () => button.getAttribute("aria-current") === "true" || send({ lesson });
      return button;
    },
    (button, lesson) => {
      button.disabled = !state.can_choose_lesson;
      button.setAttribute("aria-current", lesson === current);
    });

  keepChildren(byId("groups"), [undefined, ...groups], (group) => group?.group ?? "class",
    (group) => group
      ? html("a", { href: `#group-${group.group}` }, `Group ${group.group}`)
      : html("a", { href: "#class" }, "Whole class"),
    (link, group) => {
      link.className = group ? statusOf(group).mood : "";
      link.setAttribute("aria-current", group === chosen);
    });

  byId("radio").hidden = state.loss === undefined;
  if (state.loss === undefined) return;
  const percent = Math.round(100 * state.loss);
  if (document.activeElement !== byId("loss")) byId("loss").value = percent;
  setText(byId("loss-shown"), `${percent}%`);
}

function showClass(groups) {
  keepChildren(byId("class"), groups, ({ group }) => group,
    ({ group }) => html("a", { href: `#group-${group}` },
      html("h2", {}, `Group ${group}`), html("p"), html("div")),
    (card, group) => {
      const { mood, text } = statusOf(group);
      card.className = `card ${mood}`;
      setText(card.children[1], text);
      redraw(card.children[2], group, drawNetwork);
    });
}

function drawProgress(group) {
  if (!group.output || group.lesson === 1) return [];
  if (!hasHiddenLayer(group)) return lastMarkOf(group.output).map((line) => html("p", {}, line));
  return [html("p", {}, statusOf(group).text), drawErrors(group.errors)];
}

function showGroup(group, devices) {
  const lesson = lessons[(group.lesson ?? 1) - 1];
  setText(byId("question"), lesson.question);
  redraw(byId("steps"), lesson.steps, (steps) => steps.map((step) => html("li", {}, step)));
  redraw(byId("network"), group, drawNetwork);
  redraw(byId("story"), group, storyOf);
  redraw(byId("answers"), group, drawAnswers);
  redraw(byId("progress"), group, drawProgress);
  byId("story").className = group.output ? "" : "trouble";

  byId("group").classList.toggle("small-team", !hasHiddenLayer(group));
  byId("desk").hidden = !devices.length;
  keepChildren(byId("desk"), devices, ({ id }) => id,
    (device) => makeMicrobit(device, send),
    (figure, device) => updateMicrobit(figure, device, group.lesson));
}

function showNotice(text) {
  byId("notice").hidden = !text;
  setText(byId("notice"), text);
}

function show(state) {
  const groups = groupsOf(state);
  const chosen = chosenGroup(state, groups);
  const silence = state.loss === undefined
    ? "Listening, but nobody has been heard. Does the micro:bit on this computer show an M?"
    : "Waiting for emulated boards.";
  showNotice(state.trouble || (groups.length ? "" : silence));
  showHeader(state, groups, chosen);
  byId("class").hidden = Boolean(chosen);
  byId("group").hidden = !chosen;
  if (chosen) showGroup(chosen, state.devices.filter(({ desk }) => desk === chosen.group));
  else showClass(groups);
}

async function poll() {
  const state = await fetch("state").then((response) => response.json()).catch(() => null);
  setTimeout(poll, state ? pollMilliseconds : 1000);
  document.body.classList.toggle("stale", !state);
  if (state) show(state);
  else showNotice("The program has stopped. Start “fedling swarm” again.");
}

byId("loss").oninput = ({ target }) => send({ loss: target.value / 100 });
poll();
