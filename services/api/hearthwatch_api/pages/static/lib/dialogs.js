// Modal dialogs.

import { $ } from "./dom.js";

document.addEventListener("click", (event) =>
  event.target.closest("[data-close]")?.closest("dialog").close(),
);

export function open(dialog, title) {
  if (title) $("h2", dialog).textContent = title;
  for (const error of dialog.querySelectorAll(".error")) error.textContent = "";
  dialog.showModal();
}

/** Whether the user goes ahead. */
export function confirmed(question, verb, ...explanation) {
  const dialog = $("#confirm");
  $("#confirm-text").replaceChildren(...explanation);
  $("[value=yes]", dialog).textContent = verb;
  dialog.setAttribute("aria-describedby", "confirm-text");
  dialog.returnValue = "";
  open(dialog, question);
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}
