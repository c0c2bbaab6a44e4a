// The resident's page.

import { $ } from "../lib/dom.js";
import { follow } from "../lib/live.js";
import { interrupt, reply, tell } from "./announcer.js";
import { callForHelp, sayFirst } from "./answers.js";
import { soundState, watchSound } from "./arming.js";
import { ask, describe } from "./describe.js";
import { chooseOptions } from "./options.js";
import { phrases } from "./phrases.js";
import { preferences } from "./preferences.js";
import { respond, show, state, update } from "./state.js";

const REMINDER_MS = 300_000;
const FAULTS = { lost: phrases.lost, "signed-out": phrases.unpaired };

let reminder;
let touched = false;

function onLink(link) {
  const former = state.link;
  update({ link, said: null });
  clearInterval(reminder);
  if (link in FAULTS) {
    const warn = () => tell(FAULTS[link], { fault: true });
    warn();
    reminder = setInterval(warn, REMINDER_MS);
  } else if (former in FAULTS) {
    tell(phrases.back);
  }
}

/** Alarms come from the overview. Of the rest, only the last word on each incident is still true. */
function onNews(items) {
  const last = new Map(items.map((item) => [item.incident_id ?? item.id, item]));
  for (const item of last.values()) {
    if (item.urgent || item.own) continue;
    tell(item.text, { fault: item.type === "camera.fault" });
    if (!state.alarms.length) show(item.text);
  }
}

function sayReady() {
  if (state.alarms.length) interrupt();
  else reply(FAULTS[state.link] ?? phrases.armed, { aloud: true });
}

function onSound(sound, former) {
  update({ sound });
  if (sound === "blocked") tell(phrases.blocked, { fault: true });
  else if (sound === "voiceless") tell(phrases.voiceless, { fault: true });
  else if (former === "blocked" && !touched) sayReady();
}

function onTouch() {
  touched = true;
  sayReady();
}

const BUTTONS = {
  safe: sayFirst,
  help: callForHelp,
  describe: () => describe(),
  rooms: () => respond(state.link === "live" ? state.overview.watching : (FAULTS[state.link] ?? phrases.lost)),
  ask,
  options: chooseOptions,
};
for (const [id, press] of Object.entries(BUTTONS)) $(`#${id}`).addEventListener("click", press);

addEventListener("keydown", (event) => {
  const plain = !(event.repeat || event.ctrlKey || event.altKey || event.metaKey);
  // By position too, since some keyboards need Shift for their digits.
  const digit = /^\d$/.test(event.key) ? event.key : /^Digit(\d)$/.exec(event.code)?.[1];
  const button = $(`[aria-keyshortcuts="${digit}"]`);
  if (button && plain && preferences.shortcuts && !$("dialog[open]")) {
    event.preventDefault();
    button.click();
  }
});

watchSound({ onChange: onSound, onTouch });
update({ sound: soundState() });
if (state.sound === "on") sayReady();
else setTimeout(() => state.sound === "blocked" && tell(phrases.blocked), 1000);
$("#pad").focus({ preventScroll: true });
follow({ onOverview: (overview) => update({ overview }), onNews, onLink });
