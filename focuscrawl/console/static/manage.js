// Renaming a crawl, and deleting it.

import { post, remove } from "./api.js";
import { field, h, route, toast } from "./dom.js";
import { dialog } from "./overlays.js";
import { halt } from "./runs.js";
import { isRunning } from "./states.js";
import { t } from "./words.js";

const stopNote = (status) => status && isRunning(status) && h("p.notice", t("The crawl is running, and will be stopped first."));

/** Only a crawl that the user has been warned of is stopped. */
const stop = (name, status) => status && isRunning(status) && halt(name);

export function askRename({ name, status }) {
  const input = h("input", { value: name, required: true, maxlength: 60 });
  const work = async () => {
    if (input.value === name) return;
    await stop(name, status);
    const renamed = await post(["crawls", name, "rename"], { name: input.value });
    location.replace(route(["c", renamed.name]));
  };
  const content = [field(t("Name"), input, t("Its folder is renamed too.")), stopNote(status)];
  dialog({ title: t("Rename the crawl"), content, label: t("Rename"), work });
  input.select();
}

/** A crawl that cannot be read has no `status`. */
export function askDelete({ name, status }) {
  const work = async () => {
    await stop(name, status);
    await remove(["crawls", name]);
    toast(t("Deleted {name}.", { name }));
    location.replace("#/");
  };
  const content = [
    h("p", status && [t("It has {n} kept {page|pages}.", { n: status.kept }), " "],
      t("Its folder is deleted with everything in it, and this cannot be undone.")),
    stopNote(status),
  ];
  dialog({ title: t("Delete {name}?", { name }), content, label: t("Delete"), work, isDangerous: true });
}
