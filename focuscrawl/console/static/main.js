// The top bar, and which view an address shows.

import { get, setToken } from "./api.js";
import { crawlView } from "./crawl.js";
import { blank, button, field, h, problem, put } from "./dom.js";
import { typedIn } from "./forms.js";
import { homeView } from "./home.js";
import { newView } from "./new.js";
import { explain, loadCatalogue } from "./reasons.js";
import { studioView } from "./studio.js";
import { language, t } from "./words.js";

const VIEWS = new Map([["", homeView], ["new", newView], ["studio", studioView], ["c", crawlView]]);
const main = document.querySelector("#view");
const banner = h("div.banner", { role: "alert" });
const brand = h("a.brand", { href: "#/" }, h("img", { src: "/static/icon.svg", alt: "" }), h("span", "focuscrawl"));
let leaving = new AbortController();
let draft = {}; // where a view keeps what must outlast a change of language, besides its inputs

function topBar(section) {
  const link = (href, text, isHere) => h("a", { href, "aria-current": isHere && "page" }, text);
  const other = language() === "zh" ? ["en", "English"] : ["zh", "中文"];
  const change = () => {
    localStorage.setItem("language", other[0]);
    show({ isSameView: true });
  };
  const bar = h("div.bar", brand,
    h("nav", link("#/", t("Crawls"), section !== "studio"),
      link("#/studio", t("Rule studio"), section === "studio")),
    h("button.quiet", { lang: other[0], onclick: change }, other[1]));
  put(document.querySelector("#top"), bar, put(banner));
}

function tokenForm() {
  const input = h("input", { type: "password", required: true, autocomplete: "off" });
  const onsubmit = (event) => {
    event.preventDefault();
    const isLink = input.value.includes("#token=");
    setToken(isLink ? decoded(input.value.split("#token=")[1]) : input.value.trim());
    show({ afterToken: true });
  };
  return blank(t("Open the start-up link"),
    t("The terminal that runs focuscrawl serve shows a link with this console’s token. The token is new at each start."),
    h("form.inline", { onsubmit }, field(t("Or paste the link or the token"), input),
      h("button.primary", t("Enter"))));
}

function decoded(text) {
  try {
    return decodeURIComponent(text.trim());
  } catch {
    return text;
  }
}

async function show({ afterToken = false, isSameView = false } = {}) {
  if (!isSameView) draft = {};
  if (location.hash.startsWith("#token=")) {
    setToken(decoded(location.hash.slice("#token=".length)));
    history.replaceState(null, "", "#/");
  }
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [, path, search] = /^#?\/?([^?]*)\??(.*)/s.exec(location.hash);
  const [section, ...parts] = path.split("/").map(decoded);
  document.documentElement.lang = language() === "zh" ? "zh-Hans" : "en";
  document.title = section === "c" ? `${parts[0]} · focuscrawl` : "focuscrawl";
  topBar(section);
  main.setAttribute("aria-busy", "true");
  let content;
  try {
    await loadCatalogue(get);
    const view = VIEWS.get(section) ?? (() => blank(t("There is no such page"), "", homeLink()));
    content = await view({ parts, query: new URLSearchParams(search), signal, draft });
  } catch (error) {
    content = error.status === 401
      ? [tokenForm(), afterToken && problem(t("That is not this console’s token."))]
      : blank(t("This cannot be shown"), explain(error.message, error.reason), button(t("Try again"), () => show()), homeLink());
  }
  if (signal.aborted) return;
  const typeAgain = isSameView && typedIn(main);
  put(main, h("div", content)).removeAttribute("aria-busy");
  if (typeAgain) typeAgain();
  main.querySelector("[autofocus]")?.focus({ preventScroll: true });
}

const homeLink = () => h("a.button", { href: "#/" }, t("All crawls"));

addEventListener("hashchange", () => show().then(() => scrollTo(0, 0)));
addEventListener("contact", ({ detail: failure }) => {
  if ([401, 404].includes(failure?.status)) show();
  else put(banner, failure && explain(failure.message, failure.reason));
});
show();
