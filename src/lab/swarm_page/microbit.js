// A micro:bit that can be clicked.

import { byId, html, setText } from "./dom.js";
import { buttonLabels, jobOf } from "./words.js";

export function makeMicrobit({ id }, send) {
  const figure = byId("microbit").content.firstElementChild.cloneNode(true);
  figure.querySelector(".leds").append(...Array.from({ length: 25 }, () => html("i")));
  for (const button of figure.querySelectorAll("[data-press]")) {
    button.onclick = () => send({ device: id, press: button.dataset.press });
  }
  for (const [selector, key] of [[".pin", "grounded"], [".power", "on"]]) {
    const button = figure.querySelector(selector);
    button.onclick = () => {
      const wanted = button.getAttribute("aria-pressed") !== "true";
      send({ device: id, [key]: wanted });
    };
  }
  return figure;
}

export function updateMicrobit(figure, device, lesson) {
  figure.dataset.role = device.role;
  figure.classList.toggle("grounded", device.grounded);
  figure.classList.toggle("off", !device.on);
  const job = device.grounded ? `group ${device.group}` : jobOf(device.role);
  setText(figure.querySelector("figcaption"), `${device.role} · ${device.on ? job : "off"}`);

  const leds = figure.querySelector(".leds");
  leds.setAttribute("aria-label", `The LEDs of ${device.role}`);
  [...leds.children].forEach((led, bit) => led.classList.toggle("lit", (device.screen >> bit) & 1));

  const labels = buttonLabels(device, lesson);
  figure.querySelectorAll(".push span").forEach((label, index) => setText(label, labels[index]));
  figure.querySelector(".pin").setAttribute("aria-pressed", device.grounded);
  figure.querySelector(".power").setAttribute("aria-pressed", device.on);
}
