import { upload } from "../lib/api.js";
import { $ } from "../lib/dom.js";
import { progress } from "../lib/widgets.js";

/** Uploads one file, with a bar that shows how much has gone. */
export async function send(path, file, fields = {}) {
  const form = new FormData();
  for (const [name, value] of Object.entries({ ...fields, file })) form.append(name, value);
  const show = (share) => $("#sending").replaceChildren(progress(`Uploading ${file.name}`, share));
  show(0);
  try {
    return await upload(path, form, show);
  } finally {
    $("#sending").replaceChildren();
  }
}
