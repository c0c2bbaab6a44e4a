import { attempt } from "./actions.js";
import { api } from "./api.js";
import { confirmed } from "./dialogs.js";
import { $ } from "./dom.js";

$("#sign-out").addEventListener("click", () =>
  attempt(async () => {
    const paired = "paired" in $("#sign-out").dataset;
    if (
      paired &&
      !(await confirmed("Sign out?", "Sign out", "You will need a new link to get back in."))
    )
      return;
    await api("DELETE", "/session");
    location.assign("/sign-in");
  }),
);
