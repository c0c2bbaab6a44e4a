// Forms that are sent by script, and say what went wrong.

import { $ } from "./dom.js";
import { sentence } from "./format.js";

function read(form) {
  const value = (control) =>
    ({ checkbox: control.checked, number: control.valueAsNumber })[control.type] ?? control.value;
  return Object.fromEntries(
    [...form.elements]
      .filter((control) => control.name)
      .map((control) => [control.name, value(control)]),
  );
}

export function fill(form, values) {
  for (const control of form.elements) {
    if (control.name in values)
      control[control.type === "checkbox" ? "checked" : "value"] = values[control.name] ?? "";
  }
}

/** `send` is given the form's values, and that of the button that was pressed. */
export function onSubmit(form, send) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.dataset.sending) return;
    form.dataset.sending = "yes";
    $(".error", form).textContent = "";
    for (const control of form.elements) control.removeAttribute("aria-invalid");
    try {
      await send(read(form), event.submitter?.value);
    } catch (error) {
      $(".error", form).textContent = explain(form, error);
    } finally {
      delete form.dataset.sending;
    }
  });
}

/** Names each field at fault by its label, and moves to the first. */
function explain(form, error) {
  const faults = (error.problem?.errors ?? []).map(({ field, detail }) => ({
    control: field
      .split(".")
      .map((name) => form.elements.namedItem(name))
      .findLast((found) => found?.labels),
    detail: detail.replace("Value error, ", ""),
  }));
  for (const { control } of faults) control?.setAttribute("aria-invalid", "true");
  faults[0]?.control?.focus();
  const named = faults.map(({ control, detail }) =>
    control ? `${control.labels[0].textContent}: ${detail}` : detail,
  );
  return (named.length ? named : [error.message]).map(sentence).join(" ");
}
