import { attempt } from "../lib/actions.js";
import { api } from "../lib/api.js";
import { confirmed } from "../lib/dialogs.js";
import { $ } from "../lib/dom.js";
import { onSubmit } from "../lib/forms.js";
import { showNotes, toast } from "../lib/widgets.js";
import { readProgress, stepNote } from "./progress.js";

const FIXED = [
  "",
  "The address comes from the setting HEARTHWATCH_HEARTBEAT_URL, and can only be changed there.",
];
const form = $("#heartbeat");

async function load() {
  const [progress, heartbeat] = await Promise.all([
    readProgress(),
    form && api("GET", "/heartbeat"),
  ]);
  showNotes($("#standing"), [
    stepNote(progress.step("heartbeat")),
    heartbeat?.source === "setting" && FIXED,
  ]);
  if (!form) return;
  form.hidden = heartbeat.source === "setting";
  $("#remove").hidden = heartbeat.source !== "stored";
  $("#interval").textContent = heartbeat.interval_s;
}

async function stop() {
  if (
    !(await confirmed(
      "Stop the heartbeat?",
      "Stop it",
      "The monitor will report this server as down.",
    ))
  )
    return;
  await api("DELETE", "/heartbeat");
  $("#url").focus();
  await load();
}

if (form) {
  onSubmit(form, async (values) => {
    await api("PUT", "/heartbeat", values);
    form.reset();
    toast("The monitor took the first ping.");
    await load();
  });
  $("#remove").addEventListener("click", () => attempt(stop));
}
attempt(load);
