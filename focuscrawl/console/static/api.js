// Talks to the API. The token is kept for this origin alone, which unlike a cookie includes the port.

import { h, queryText } from "./dom.js";
import { t } from "./words.js";

export class ApiError extends Error {
  constructor(message, status, reason) {
    super(message);
    this.status = status;
    this.reason = reason;
  }
}

export const setToken = (token) => localStorage.setItem("token", token.replace(/[^ -~]/g, ""));

const pathOf = (parts) => `/api/${parts.map(encodeURIComponent).join("/")}`;

async function send(method, parts, query, body) {
  const headers = { Authorization: `Bearer ${localStorage.getItem("token") ?? ""}` };
  if (body) headers["Content-Type"] = "application/json";
  const request = { method, headers, body: body && JSON.stringify(body) };
  const response = await fetch(`${pathOf(parts)}?${queryText(query)}`, request).catch(() => {
    throw new ApiError(t("The console does not answer; is focuscrawl serve still running?"), 0);
  });
  if (response.ok) return response;
  const { error, error_code } = await response.json().catch(() => ({ error: response.statusText }));
  throw new ApiError(error, response.status, error_code);
}

const answerOf = (response) => (response.status === 204 ? null : response.json());

export const get = (parts, query = {}) => send("GET", parts, query).then(answerOf);
export const getText = async (parts, query = {}) => (await send("GET", parts, query)).text();
export const post = (parts, body = {}) => send("POST", parts, {}, body).then(answerOf);
export const replace = (parts, body) => send("PUT", parts, {}, body).then(answerOf);
export const patch = (parts, body) => send("PATCH", parts, {}, body).then(answerOf);
export const remove = (parts, query = {}) => send("DELETE", parts, query).then(answerOf);

/** An address that a frame or a download can use once, with no header. */
export async function ticketed(parts, query = {}) {
  const { ticket } = await post(["tickets"], { path: `/api/${parts.join("/")}` });
  return `${pathOf(parts)}?${queryText({ ...query, ticket })}`;
}

export async function download(parts, query) {
  h("a", { href: await ticketed(parts, query), download: "" }).click();
}

export async function downloadPosted(parts, query, body, name) {
  save(await (await send("POST", parts, query, body)).blob(), name);
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Repeats `look` while the view is open and seen. A slow answer is asked for less often. */
export async function poll(signal, gap, look) {
  let rest = gap();
  for (;;) {
    await new Promise((wake) => setTimeout(wake, rest));
    if (signal.aborted) return;
    if (document.hidden) continue;
    const began = performance.now();
    const failure = await look().then(() => null, (error) => error);
    if (!signal.aborted) dispatchEvent(new CustomEvent("contact", { detail: failure }));
    rest = Math.max(gap(), Math.min(20 * (performance.now() - began), 5000));
  }
}
