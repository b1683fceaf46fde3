// What can be done with a saved site file.

import { download, get, getText, patch, post, remove, replace } from "./api.js";
import { action, button, card, field, h, put, route, toast } from "./dom.js";
import { dialog, menu, menuItem } from "./overlays.js";
import { t } from "./words.js";

/** With `onOpen` and `onChange`, as in the list of files, it can be reopened, renamed and deleted. */
export function fileActions(name, { onOpen, onChange } = {}) {
  const save = () => download(["sites", name]);
  const edit = () => (location.hash = route(["studio"], { text: name }));
  return h("div.actions",
    onOpen && button(t("Reopen"), () => onOpen(name), "small"),
    h("a.button.small", { href: route(["new"], { site: name }) }, t("Crawl with it")),
    button(t("Apply to a crawl"), () => applyFile(name), "small"),
    onChange
      ? menu(t("More"), menuItem(t("Edit the text"), edit), menuItem(t("Download the file"), save),
        menuItem(t("Rename"), () => renameFile(name, onChange)), menuItem(t("Delete"), () => deleteFile(name, onChange)))
      : [button(t("Edit the text"), edit, "small"), button(t("Download the file"), save, "small")]);
}

function renameFile(name, onChange) {
  const input = h("input", { required: true, maxlength: 60, value: name });
  dialog({ title: t("Rename the file {name}", { name }), content: field(t("Name"), input), label: t("Rename"), async work() {
    await patch(["sites", name], { name: input.value.trim() });
    await onChange();
  } });
}

function deleteFile(name, onChange) {
  dialog({
    title: t("Delete the file {name}?", { name }),
    content: h("p", t("The crawls that use it keep their copy, and their records.")),
    label: t("Delete"),
    isDangerous: true,
    async work() {
      await remove(["sites", name]);
      await onChange();
    },
  });
}

async function applyFile(name) {
  const { crawls } = await get(["crawls"]);
  if (!crawls.length) throw new Error(t("No crawls yet"));
  const choice = h("select", crawls.map((crawl) => h("option", { value: crawl.name }, crawl.name)));
  dialog({
    title: t("Apply {name} to a crawl", { name }),
    content: field(t("Crawl"), choice, t("Its stored pages are read again, and nothing is fetched. This replaces an earlier version of the file.")),
    label: t("Apply"),
    async work() {
      const done = await post(["sites", name, "apply"], { crawl: choice.value });
      const lines = [
        t("{pages} pages were read again. The file gives {n} {record|records}.", { pages: done.read, n: done.records }),
        done.unread > 0 && t("Pages that are not archived were left out: {n}.", { n: done.unread }),
        done.queued > 0 && t("Continue the crawl to fetch the rest: {n} queued.", { n: done.queued }),
      ];
      toast(lines.filter(Boolean).join(" "), "long");
      location.hash = route(["c", choice.value, "records"]);
    },
  });
}

export async function textEditor(name) {
  let previous = await getText(["sites", name], { utf8: true });
  const [key, note] = [`text of ${name}`, h("div")];
  const text = h("textarea.code", { name: "text", rows: 20, spellcheck: "false", wrap: "off", "aria-label": t("Site file"), oninput() {
    localStorage.setItem(key, JSON.stringify({ previous, text: text.value }));
    put(note);
  } });
  const typed = JSON.parse(localStorage.getItem(key));
  text.value = typed?.text ?? previous;
  previous = typed?.previous ?? previous;

  async function save() {
    await replace(["sites", name], { text: text.value, previous });
    previous = text.value;
    localStorage.removeItem(key);
    put(note, h("p.good", { role: "status" }, t("Saved.")));
  }
  const leave = h("a.button", { href: route(["studio"]), onclick: () => localStorage.removeItem(key) }, t("Close"));
  return card(`${name}.toml`, h("form.stack", { onsubmit: action(save, note) }, text, note,
    h("div.actions", h("button.primary", t("Save")), leave)));
}
