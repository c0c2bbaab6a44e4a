// Past and present incidents, newest first.

import { attempt } from "../lib/actions.js";
import { api, home } from "../lib/api.js";
import { $, h, sync } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { icon } from "../lib/widgets.js";
import { stateBadge, storyLink } from "./alerts.js";

const PAGE = 10;
const known = new Map();

function row(incident) {
  const by = incident.answered_by && ` · ${incident.answered_by}`;
  return h(
    "li",
    h(
      "a.row",
      { href: storyLink(incident.id) },
      incident.snapshot_url
        ? h("img.thumb", { src: incident.snapshot_url, alt: "", loading: "lazy" })
        : h("span.thumb", icon(incident.kind === "help" ? "help" : "flame")),
      h(
        "span.summary",
        h("span.grow", h("strong", incident.title), h("span.hint", moment(incident.opened_at), by)),
        stateBadge(incident),
      ),
      icon("next"),
    ),
  );
}

const newestFirst = () => [...known.values()].sort((a, b) => (a.id < b.id ? 1 : -1));

async function load(parameters) {
  const page = await api(
    "GET",
    `/incidents?${new URLSearchParams({ home_id: home, ...parameters })}`,
  );
  for (const { id, kind, title, state, opened_at, answered_by, snapshot_url } of page.items) {
    known.set(id, { id, kind, title, state, opened_at, answered_by, snapshot_url });
  }
  sync($("#history"), newestFirst(), row);
  $("#more").hidden = !page.next;
}

export const refreshHistory = () =>
  attempt(() => load({ limit: Math.min(Math.max(PAGE, known.size), 500) }));

$("#more button").addEventListener("click", () =>
  attempt(async () => {
    const shown = known.size;
    await load({ limit: PAGE, cursor: newestFirst().at(-1).id });
    $("#history").children[shown]?.firstChild.focus();
  }),
);
