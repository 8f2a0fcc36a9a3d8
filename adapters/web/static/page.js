// Every page works without this. It adds search as you type and two keys, and keeps the demo's chat up to date.
"use strict";

async function load(address, options) {
  const response = await fetch(address, options);
  if (options?.method === "POST" && !response.ok) throw new Error(response.statusText);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

function take(id, page) {
  document.getElementById(id).replaceChildren(...page.getElementById(id).childNodes);
}

function searchAsYouType(form) {
  let timer, running;
  async function search() {
    running?.abort();
    running = new AbortController();
    const address = "/search?" + new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    try {
      const page = await load(address, { signal: running.signal });
      // The session has ended, or something failed. The whole page says which.
      if (!page.getElementById("results")) return location.assign(address);
      take("summary", page);
      take("results", page);
      history.replaceState(null, "", address);
    } catch (error) {
      if (error.name !== "AbortError") document.getElementById("summary").textContent = "The server can't be reached.";
    }
  }
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(search, 150);
  });
}

function liveChat(bubbles) {
  function show(page) {
    const fresh = [...(page.getElementById("bubbles")?.children ?? [])].slice(bubbles.children.length);
    if (!fresh.length) return;
    bubbles.append(...fresh);
    bubbles.scrollTop = Math.min(bubbles.scrollHeight, fresh.at(-1).offsetTop - bubbles.offsetTop - 60);
    take("glance", page);
  }
  bubbles.parentElement.addEventListener("submit", async (event) => {
    event.preventDefault();
    const body = new URLSearchParams(new FormData(event.target, event.submitter));
    const trouble = document.getElementById("trouble");
    try {
      show(await load("/chat", { method: "POST", body }));
      event.target.reset();
      trouble.textContent = "";
    } catch {
      trouble.textContent = "That was not sent. Check that the demo is still running, and send it again.";
    }
  });
  bubbles.scrollTop = bubbles.scrollHeight;
  const poll = () => load("/").then(show, () => {}).finally(() => setTimeout(poll, 600));
  poll();
}

function asking(form) {
  const button = form.querySelector("button");
  form.addEventListener("submit", () => (button.textContent = "Asking…"));
  addEventListener("pageshow", () => (button.textContent = "Ask"));
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, textarea, select")) return;
    const wanted = { "/": form.elements.q, u: document.querySelector(".toast button") }[event.key];
    if (!wanted) return;
    event.preventDefault();
    wanted.focus();
  });
}

for (const [id, start] of [["ask", asking], ["search", searchAsYouType], ["bubbles", liveChat]]) {
  if (document.getElementById(id)) start(document.getElementById(id));
}
