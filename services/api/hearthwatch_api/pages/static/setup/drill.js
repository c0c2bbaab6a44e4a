import { keepFresh } from "../lib/actions.js";
import { api, home } from "../lib/api.js";
import { $, h, sync } from "../lib/dom.js";
import { capital, sentence } from "../lib/format.js";
import { onSubmit } from "../lib/forms.js";
import { badge, deliveryBadge, showNotes } from "../lib/widgets.js";
import { readProgress, stepNote } from "./progress.js";

let drillId = null;

function outcome({ name, role, confirmed, deliveries }) {
  const failures = deliveries.filter(({ status }) => status !== "delivered").map(({ attempts }) => attempts.at(-1)?.error);
  return { name, role, confirmed, ways: deliveries.map((one) => [one.channel_type, one.status]), errors: failures.filter(Boolean) };
}

function line({ name, role, confirmed, ways, errors }) {
  return h(
    "li",
    h("span.grow", h("strong", name), h("span.hint", capital(role)), errors.map((error) => h("span.hint", sentence(error)))),
    ways.length ? ways.map((way) => deliveryBadge(...way)) : badge("warn", "Not sent"),
    confirmed && badge("good", "Confirmed"),
  );
}

async function load() {
  showNotes($("#standing"), [stepNote((await readProgress()).step("drill"))]);
  if (!drillId) return;
  const { contacts } = await api("GET", `/drills/${drillId}`);
  $("#report").hidden = false;
  sync($("#reached"), contacts.map(outcome), line);
}

onSubmit($("#drill"), async ({ responders }) => {
  const roles = ["resident", "family", ...(responders ? ["responder"] : [])];
  drillId = (await api("POST", "/drills", { home_id: home, roles })).id;
  await load();
});

keepFresh(load, 1500);
