import { attempt } from "../lib/actions.js";
import { all, api, home } from "../lib/api.js";
import { $, h, sync } from "../lib/dom.js";
import { fill, onSubmit } from "../lib/forms.js";
import { field, toast } from "../lib/widgets.js";

const form = $("#home");
let unsaved = false;

function exitField([room, advice]) {
  const input = h("input", {
    "data-room": room,
    value: advice,
    maxlength: 300,
    "aria-describedby": "exits-hint",
  });
  return field(`Way out when the fire is in: ${room}`, input);
}

onSubmit(form, async (values, pressed) => {
  const inputs = [...form.querySelectorAll("[data-room]")].filter((input) => input.value.trim());
  const exit_advice = Object.fromEntries(inputs.map((input) => [input.dataset.room, input.value]));
  fill(form, await api("PATCH", `/homes/${home}`, { ...values, exit_advice }));
  unsaved = false;
  if (pressed === "onward") location.assign($("#onward").href);
  else toast("Saved.");
});

form.addEventListener("input", () => (unsaved = true));
$("#onward").addEventListener("click", (event) => {
  if (!unsaved) return;
  event.preventDefault();
  form.requestSubmit($("[value=onward]"));
});

attempt(async () => {
  const [saved, cameras] = await Promise.all([api("GET", `/homes/${home}`), all("/cameras")]);
  const untouched = saved.time_zone === "UTC" && !saved.address;
  fill(form, {
    ...saved,
    ...(untouched && { time_zone: Intl.DateTimeFormat().resolvedOptions().timeZone }),
  });
  $("#time-zones").append(
    ...Intl.supportedValuesOf("timeZone").map((value) => h("option", { value })),
  );
  const exits = [
    ...cameras.map((camera) => [camera.room ?? camera.name, ""]),
    ...Object.entries(saved.exit_advice),
  ];
  sync(
    $("#exits"),
    [...new Map(exits.map((exit) => [exit[0].toLowerCase(), exit])).values()],
    exitField,
  );
  form.hidden = false;
});
