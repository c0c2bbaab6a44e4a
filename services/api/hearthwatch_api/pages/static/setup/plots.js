import { h } from "../lib/dom.js";
import { capital } from "../lib/format.js";

/** Each plot links to itself at full size. */
export function plots(urls, subject) {
  const plot = ([title, src]) =>
    h(
      "figure",
      h(
        "a",
        { href: src },
        h("img", { src, alt: `Plot for ${subject}: ${title}`, loading: "lazy" }),
      ),
      h("figcaption.hint", capital(title)),
    );
  return Object.keys(urls).length > 0 && h("div.plots", Object.entries(urls).map(plot));
}
