// Browsers keep a page silent until it is touched. This knows whether it could be heard now.

import { audio } from "./tones.js";
import { unblockVoice, voice } from "./voice.js";

/** "on", "voiceless" or "blocked". */
export function soundState() {
  if (audio.state !== "running" || voice.state === "blocked") return "blocked";
  return voice.state === "absent" ? "voiceless" : "on";
}

export function watchSound(onChange) {
  let last = soundState();
  const check = () => {
    const former = last;
    last = soundState();
    if (last !== former) onChange(last, former);
  };
  audio.addEventListener("statechange", check);
  voice.addEventListener("change", check);
  for (const gesture of ["keydown", "pointerup", "click"]) {
    addEventListener(gesture, unblock, { capture: true });
  }
  document.addEventListener("visibilitychange", stayAwake);
  stayAwake();
}

function unblock() {
  // Not every key counts as a touch: Control, which silences a screen reader, does not.
  if (soundState() !== "blocked" || navigator.userActivation?.isActive === false) return;
  audio.resume();
  unblockVoice();
  stayAwake();
}

/** Browsers offer this only over HTTPS, and take it back whenever the page is hidden. */
function stayAwake() {
  if (!document.hidden) navigator.wakeLock?.request("screen").catch(() => {});
}
