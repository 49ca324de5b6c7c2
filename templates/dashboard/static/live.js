// Keeps an issue's page current. The forms are left alone, so nothing typed is lost.
const BUSY_MS = 1000;
const IDLE_MS = 10000;

async function redraw(page) {
  const response = await fetch(page);
  if (!response.ok || response.redirected) throw new Error("the page is not to be had");
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of document.querySelectorAll("[data-live]")) {
    const next = fresh.getElementById(part.id);
    for (const fold of next.querySelectorAll("details[id]")) {
      fold.open = document.getElementById(fold.id)?.open ?? fold.open;
    }
    if (next.innerHTML !== part.innerHTML) part.replaceChildren(...next.childNodes);
  }
}

// `search` names what was just asked for, so that its notice stays for as long as it is true.
export function follow({ pulse, page, stamp }, search) {
  async function beat() {
    let pause = document.hidden ? BUSY_MS : IDLE_MS;
    try {
      if (!document.hidden) {
        const response = await fetch(pulse, { headers: { Accept: "application/json" } });
        if ([401, 404].includes(response.status)) return location.assign(page);
        const now = await response.json();
        if (now.stamp !== stamp) await redraw(page + search);
        stamp = now.stamp;
        for (const line of document.querySelectorAll("[data-progress]")) {
          const words = now.progress[line.dataset.progress];
          if (words && words !== line.textContent) line.textContent = words;
        }
        if (now.busy) pause = BUSY_MS;
      }
    } catch {
      // The service may be restarting. The next beat tries again.
    }
    setTimeout(beat, pause);
  }
  setTimeout(beat, BUSY_MS / 2);
}
