// Browsers keep a page silent until it is touched. This knows whether it could be heard now.

import { audio } from "./tones.js";
import { voice } from "./voice.js";

/** "on", "voiceless" or "blocked". */
export function soundState() {
  if (audio.state !== "running" || voice.state === "blocked") return "blocked";
  return voice.state === "absent" ? "voiceless" : "on";
}

/** `onTouch` is called for a key or a tap that should have unblocked the sound. */
export function watchSound({ onChange, onTouch }) {
  let last = soundState();
  const check = () => {
    const former = last;
    last = soundState();
    if (last !== former) onChange(last, former);
  };
  audio.addEventListener("statechange", check);
  voice.addEventListener("change", check);
  for (const gesture of ["keydown", "pointerup", "click"]) {
    addEventListener(gesture, () => unblock(onTouch), { capture: true });
  }
  document.addEventListener("visibilitychange", stayAwake);
  stayAwake();
}

function unblock(onTouch) {
  if (soundState() !== "blocked") return;
  audio.resume();
  // An iPhone allows speech only after some has been asked for from within a touch.
  window.speechSynthesis?.speak(new SpeechSynthesisUtterance(""));
  onTouch();
  stayAwake();
}

/** Browsers offer this only over HTTPS, and take it back whenever the page is hidden. */
function stayAwake() {
  if (!document.hidden) navigator.wakeLock?.request("screen").catch(() => {});
}
