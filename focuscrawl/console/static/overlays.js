// Menus and dialogs, which stand over a view until they are dismissed.

import { action, button, h } from "./dom.js";
import { t } from "./words.js";

export const menu = (label, ...items) => h("details.menu", h("summary.button", label), h("div.card", items));

export const menuItem = (label, work) => button(label, async () => {
  await work();
  closeMenus();
}, "quiet");

function closeMenus(but) {
  for (const open of document.querySelectorAll(".menu[open]")) open.open = open.contains(but ?? null);
}

addEventListener("pointerdown", ({ target }) => closeMenus(target));
addEventListener("focusin", ({ target }) => target instanceof Node && closeMenus(target));
addEventListener("keydown", ({ key }) => {
  if (key !== "Escape") return;
  document.querySelector(".menu[open] summary")?.focus();
  closeMenus();
});

/** A modal form. It closes once `work` has succeeded, and otherwise shows why not. */
export function dialog({ title, content, label, work, isDangerous = false }) {
  const failure = h("div");
  const submit = async () => {
    await work();
    box.close();
  };
  const box = h("dialog.card", { "aria-label": title, onclose: () => box.remove() },
    h("form.stack", { onsubmit: action(submit, failure) }, h("h2.wrap", title), content, failure,
      h("div.actions",
        h("button", { type: "button", autofocus: isDangerous, onclick: () => box.close() }, t("Cancel")),
        h(isDangerous ? "button.danger" : "button.primary", label))));
  document.querySelector("#view").appendChild(box).showModal();
}
