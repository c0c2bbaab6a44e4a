// The family's page.

import { api, home } from "../lib/api.js";
import { $, sync } from "../lib/dom.js";
import { showNotes } from "../lib/widgets.js";
import { LOST, alertCard, brief, followHome } from "./alerts.js";
import { refreshHistory } from "./history.js";
import { showRooms } from "./rooms.js";

const calmTitle = document.title;
let overview = null;
let lost = false;
let listed = null;

const refresh = async () => onOverview(await api("GET", `/overview?home_id=${home}`));

function draw() {
  const standing = overview && [overview.all_watched ? "good" : "bad", overview.watching];
  const warnings = (overview?.warnings ?? []).map((text) => ["warn", text]);
  // Good news about the cameras would only confuse beside an alarm.
  const muted = overview?.all_watched && overview.alerts.length > 0;
  showNotes($("#standing"), lost ? [LOST] : [!muted && standing, ...warnings]);
  if (!overview) return;
  sync($("#alerts"), overview.alerts.map(brief), (alert) => alertCard(alert, refresh));
  showRooms(overview.rooms, lost);
  document.title = overview.alerts[0]?.urgent
    ? `${overview.alerts[0].title} - Hearthwatch`
    : calmTitle;
}

function onOverview(next) {
  overview = next;
  draw();
  const shown = JSON.stringify(overview.alerts.map(brief));
  if (shown !== listed) refreshHistory();
  listed = shown;
}

followHome({
  onOverview,
  onNews: refreshHistory,
  onLost(now) {
    lost = now;
    draw();
  },
});
