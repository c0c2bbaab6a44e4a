// What this device remembers.

const stored = JSON.parse(localStorage.getItem("resident") ?? "{}");

export const preferences = { shortcuts: true, reader: false, source: null, ...stored };

export function prefer(name, value) {
  preferences[name] = value;
  localStorage.setItem("resident", JSON.stringify(preferences));
}
