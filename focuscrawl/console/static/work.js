// What has been clicked and chosen in the rule studio. It is plain data, so that it can be a draft.
//
// A field is { name, samples, isDetail, isFollowed, type, knownType, link }. One that came from the
// saved file `base` has its name there in `was`.

import { remove, replace } from "./api.js";
import { route } from "./dom.js";

export function newWork(page, crawl, base) {
  const { hostname, pathname } = new URL(page.url);
  const section = pathname.split("/").findLast((step) => /^[a-z][\w-]*$/i.test(step));
  const name = base || [hostname.replace(/^www\.|[^\w.-]/g, ""), section].filter(Boolean).join("-").slice(0, 60);
  return { page, crawl, base, name, ...untouched() };
}

/** `detail` is the page that the detail fields were clicked in, and `shown` any page but the list. */
export const untouched = () => ({ fields: [], removed: [], wrong: [], pager: null, detail: null, shown: null });

export const placeOf = ({ page, crawl, base }) => route(["studio"], { url: page.url, crawl, site: base, page: page.id });

export function freeName({ fields }, wanted, own) {
  const isFree = (text) => !fields.some((one) => one !== own && one.name === text);
  for (let n = 1; ; n++) if (isFree(n > 1 ? `${wanted}_${n}` : wanted)) return n > 1 ? `${wanted}_${n}` : wanted;
}

/** The work as the API's routes take it. */
export function requestOf({ fields, removed, wrong, pager, detail, base }) {
  const samples = (isDetail) => fields.filter((one) => one.isDetail === isDetail)
    .flatMap((one) => one.samples.map((sample) => ({ ...sample, field: one.name })));
  const byName = (pairs) => Object.fromEntries(pairs.filter(([key, value]) => key && value));
  const follow = fields.find((one) => one.isFollowed)?.name ?? "";
  return {
    samples: samples(false),
    types: byName(fields.map((one) => [one.name, one.type])),
    renamed: byName(fields.map((one) => [one.was, one.name])),
    wrong: wrong.map(({ row }) => row),
    detail: detail && { page: detail.id, follow, samples: samples(true) },
    pager, base, removed,
  };
}

export const isUnsaved = ({ fields, removed, wrong, pager }) =>
  pager || removed.length || wrong.length || fields.some((one) => one.samples.length || one.type || one.name !== one.was);

let storing = Promise.resolve();

/** Keeps the work as a draft, or drops its draft if all is saved. The requests go out in order. */
export function store(work) {
  const [parts, pages] = [["drafts", work.page.id], [work.detail, work.shown?.page].filter(Boolean).map(({ id }) => id)];
  const send = () => (isUnsaved(work) ? replace(parts, { work, pages }) : remove(parts));
  return (storing = storing.then(send, send));
}
