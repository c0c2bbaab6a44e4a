import { request } from "./lib/api.js";
import { $ } from "./lib/dom.js";
import { onSubmit } from "./lib/forms.js";

onSubmit($("#pair"), async () => {
  await request("POST", "/pair", { token: location.hash.slice(1) });
  location.replace("/");
});
