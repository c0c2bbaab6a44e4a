import { attempt } from "../lib/actions.js";
import { all, api } from "../lib/api.js";
import { $, h, sync } from "../lib/dom.js";
import { onSubmit } from "../lib/forms.js";
import { badge, icon } from "../lib/widgets.js";

function row({ id, name, address, warnings }) {
  const gaps = warnings.length > 0 && badge("warn", "Has gaps");
  return h(
    "li",
    h(
      "a.row",
      { href: `/setup?home=${id}` },
      h("span.grow", h("strong", name), h("span.hint", address)),
      gaps,
      icon("next"),
    ),
  );
}

onSubmit($("#new-home"), async (values) => {
  location.assign(`/setup/home?home=${(await api("POST", "/homes", values)).id}`);
});

attempt(async () => sync($("#homes"), await all("/homes", {}), row));
