// Keeps the page current. It leaves the decoder alone, and gives a part with selected text some time to be copied.
const pause = 2000, patience = 5000, timeToCopy = 5000;
let answeredAt = Date.now(), selectedAt = 0;

async function refresh() {
  if (document.hidden) return;
  try {
    // Not a relative address, which would inherit a password and be refused.
    const reply = await fetch(location.origin + location.pathname, {signal: AbortSignal.timeout(patience)});
    if (!reply.ok) throw new Error(reply.statusText);
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
    const selection = getSelection(), copying = !selection.isCollapsed && Date.now() - selectedAt < timeToCopy;
    for (const part of document.querySelectorAll("[data-live]")) {
      if (!copying || !part.contains(selection.anchorNode)) part.replaceWith(fresh.getElementById(part.id) ?? part);
    }
    document.title = fresh.title;
    answeredAt = Date.now();
    document.body.className = "";
  } catch {
    const health = document.getElementById("health");
    health.className = "badge bad";
    health.textContent = `No answer from the daemon. This page is ${Math.round((Date.now() - answeredAt) / 1000)}s old`;
    document.body.className = "old";
  }
}

(function repeat() { setTimeout(() => refresh().finally(repeat), pause); })();
document.addEventListener("selectionchange", () => selectedAt = Date.now());
document.addEventListener("visibilitychange", refresh);
