// Adds a way to reach someone.

import { api } from "../lib/api.js";
import { open } from "../lib/dialogs.js";
import { $, h } from "../lib/dom.js";
import { CHANNELS, sentence } from "../lib/format.js";
import { onSubmit } from "../lib/forms.js";
import { field, note, tick } from "../lib/widgets.js";
import { handOver } from "./handing.js";

const WAKES = "It can wake someone whose phone is locked.";
const HINTS = {
  push: WAKES,
  voice: WAKES,
  speaker: "It speaks through a speaker plugged into the server.",
};

const input = (name, attributes) =>
  h("input", { name, required: true, autocomplete: "off", autocapitalize: "none", ...attributes });
const phone = () => [
  field(
    "Phone number",
    input("phone", { type: "tel" }),
    "With its country code, such as +44 20 7946 0123.",
  ),
];
const address = () => [field("Address", input("url", { type: "url" }))];

function push() {
  // The topic is the only password that ntfy asks for, so nobody is left to invent one.
  const letters = [...crypto.getRandomValues(new Uint8Array(20))].map(
    (byte) => "abcdefghijkmnpqrstuvwxyz23456789"[byte % 32],
  );
  const topic = `hearthwatch-${letters.join("")}`;
  return [
    h(
      "p",
      "Install the free ntfy app on their phone, let it override Do Not Disturb, and subscribe to the topic ",
      h("strong", topic),
      ".",
    ),
    field(
      "Push address",
      input("url", { value: `ntfys://ntfy.sh/${topic}` }),
      "Alerts and their pictures pass through ntfy.sh. Any other Apprise address works too, such as Pushover's.",
    ),
  ];
}

const FIELDS = {
  push,
  voice: phone,
  speaker: () => [],
  sms: phone,
  email: () => [field("E-mail address", input("address", { type: "email" }))],
  webhook: address,
  cap: address,
  mqtt: () => [
    h(
      "div.pair",
      field("Broker", input("host")),
      field("Port", input("port", { type: "number", value: 1883 })),
    ),
    h(
      "div.pair",
      field("User name", input("username", { required: false })),
      field(
        "Password",
        input("password", { type: "password", required: false, autocomplete: "new-password" }),
      ),
    ),
    tick("Use TLS", { name: "tls" }),
  ],
};

let person, unavailable, whenAdded;

function showFields() {
  const type = $("#type").value;
  $("#type-hint").textContent = unavailable[type] ? "" : (HINTS[type] ?? "");
  $("#channel-fields").replaceChildren(
    ...(unavailable[type] ? [note("warn", sentence(unavailable[type]))] : FIELDS[type]()),
  );
}

export function addChannel(to, lacking, added) {
  [person, unavailable, whenAdded] = [to, lacking, added];
  const option = ([value, label]) =>
    h("option", { value }, unavailable[value] ? `${label} (not available)` : label);
  $("#type").replaceChildren(...Object.entries(CHANNELS).map(option));
  $("#type").value = Object.keys(CHANNELS).find((type) => !unavailable[type]);
  showFields();
  open($("#reaching"), `How to reach ${person.name}`);
}

$("#type").addEventListener("change", showFields);

onSubmit($("#channel"), async (values) => {
  if (unavailable[values.type]) throw new Error("this way is not available: choose another");
  const filled = Object.fromEntries(Object.entries(values).filter(([, value]) => value !== ""));
  const { secret } = await api("POST", `/contacts/${person.id}/channels`, filled);
  $("#reaching").close();
  await whenAdded();
  if (secret)
    handOver(
      "Copy this now",
      "Signing secret",
      secret,
      h("p", "The receiver checks each message with it. It is not shown again."),
    );
});
