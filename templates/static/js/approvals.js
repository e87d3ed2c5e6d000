// Keeps the badge, the toast and any open approval up to date. It asks only while the tab can be seen.
import { chime } from "./chime.js";

const RETRY_MS = 4000;
const LEAST_GAP_MS = 2000;
const card = document.querySelector("[data-approval]");
let timer = null;
let asking = null;
let lastWoken = 0;
// A page that lists approvals says which, since one may arrive before the first poll.
let known = document.querySelector("[data-waiting]")?.dataset.waiting.split(" ").filter(Boolean);

const dismissedKey = (person) => `patchbay-dismissed-${person}`;
const dismissed = (person) => new Set(localStorage.getItem(dismissedKey(person))?.split(" "));

function showBadge(id, count) {
  const hint = Object.assign(document.createElement("span"), { className: "visually-hidden", textContent: " waiting" });
  document.getElementById(id)?.replaceChildren(...(count ? [String(count), hint] : []));
}

/** One toast for all that wait, but for those whose card is in the open conversation. Dismissing it dismisses them all. */
function showToast({ person, waiting: all }) {
  const here = document.querySelector("[data-conversation]")?.dataset.conversation;
  const waiting = all.filter(({ conversation }) => !here || conversation !== here);
  const hidden = dismissed(person);
  const first = waiting.find(({ id }) => !hidden.has(id));
  let toast = document.getElementById("approval-notice");
  if (!first || location.pathname.startsWith("/approvals")) return toast?.remove();
  const shows = `${first.id} ${waiting.length}`;
  if (toast?.dataset.shows !== shows) {
    toast?.remove();
    toast = document.getElementById("approval-toast").content.firstElementChild.cloneNode(true);
    toast.dataset.shows = shows;
    toast.querySelector("[data-title]").textContent =
      waiting.length > 1 ? `${waiting.length} calls wait for your approval` : "A call waits for your approval";
    toast.querySelector("[data-text]").textContent = `${first.agent} wants to use ${first.tool} in ${first.connector}.`;
    toast.querySelector("a").href = `/approvals/${first.id}`;
    document.getElementById("toasts").append(toast);
  }
  toast.querySelector("[data-dismiss]").onclick = () =>
    localStorage.setItem(dismissedKey(person), waiting.map(({ id }) => id).join(" "));
}

function show(news) {
  const ids = news.waiting.map(({ id }) => id);
  showBadge("approvals-badge", ids.length);
  showBadge("menu-badge", ids.length + (parseInt(document.getElementById("inbox-badge")?.textContent) || 0));
  showToast(news);
  if (known && ids.some((id) => !known.includes(id))) chime();
  if (known && ids.join() !== known.join()) document.body.dispatchEvent(new Event("approvals-changed"));
  known = ids;
  const deciding = document.querySelector("form[aria-busy]");
  if (card && news.state && news.state !== card.dataset.state && !deciding) location.replace(location.pathname);
}

/** While `shown` is up to date the server holds the request, and then answers with no mark: time to ask again. */
async function poll(shown) {
  clearTimeout(timer);
  asking?.abort();
  if (document.hidden) return;
  const mine = (asking = new AbortController());
  const query = String(new URLSearchParams({ ...(card && { watching: card.dataset.approval }), ...(shown && { shown }) }));
  let pause = RETRY_MS;
  timer = setTimeout(poll, 45_000, shown); // In case no answer ever comes.
  try {
    const reply = await fetch(`/approvals/waiting${query && `?${query}`}`, { redirect: "manual", signal: mine.signal });
    if (!reply.ok && reply.status < 500) return clearTimeout(timer); // Signed out. Coming back to the tab tries again.
    const news = await reply.json();
    if (news.mark) {
      show(news);
      [shown, pause] = [news.mark, 0];
    } else if (reply.ok && !news.stopping) {
      pause = Math.min(LEAST_GAP_MS, Math.max(0, lastWoken + LEAST_GAP_MS - Date.now()));
      lastWoken = Date.now() + pause;
    }
  } catch {
    // Out of reach for now; the next poll may get through.
  }
  if (mine.signal.aborted) return;
  clearTimeout(timer);
  timer = setTimeout(poll, pause, shown);
}

document.body.addEventListener("approvals-changed", () => document.querySelector("[data-stale]")?.removeAttribute("hidden"));

document.addEventListener("change", ({ target }) => {
  const group = target.closest("[data-group]");
  if (!group || target.type !== "checkbox") return;
  const [all, boxes] = [group.querySelector("[data-tick-all]"), [...group.querySelectorAll("[name=ids]")]];
  if (target === all) for (const box of boxes) box.checked = all.checked;
  all.checked = boxes.every((box) => box.checked);
});

document.addEventListener("visibilitychange", () => poll());
document.addEventListener("htmx:afterSwap", ({ target }) => target.dataset.conversation && poll());
poll();
