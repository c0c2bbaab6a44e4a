// Values as people read them.

const format = (options) => (iso) => new Date(iso).toLocaleString(undefined, options);

export const moment = format({ dateStyle: "medium", timeStyle: "short" });
export const clock = format({ timeStyle: "medium" });
export const day = format({ dateStyle: "medium" });
export const percent = (share) =>
  `${share > 0 && share < 0.1 ? (share * 100).toFixed(1) : Math.round(share * 100)}%`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const roomName = ({ room, camera }) =>
  capital(room === camera ? room : `${room}, ${camera}`);
export const sentence = (text) => capital(/[.!?]$/.test(text) ? text : `${text}.`);
export const figure = (value) =>
  typeof value === "number"
    ? String(Number(value.toPrecision(4)))
    : typeof value === "string"
      ? value
      : JSON.stringify(value);

export function duration(seconds) {
  const whole = Math.floor(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

export const CHANNELS = {
  push: "Push message",
  voice: "Phone call",
  speaker: "Server's speaker",
  sms: "Text message",
  email: "E-mail",
  webhook: "Webhook",
  mqtt: "Home Assistant (MQTT)",
  cap: "CAP feed",
};
