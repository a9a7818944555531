// Typing and sending count as activity. A page whose session has ended is hidden, and keeps what was typed.
"use strict";

(() => {
  const { url, user, minutes } = document.currentScript.dataset;
  let reported = Date.now();
  let touched = false;
  let ended = false;
  // Early rather than late: the server's clock started before this page arrived.
  const mayHaveEnded = () => ended || Date.now() - reported > (minutes - 1) * 60_000;

  function show() {
    document.querySelector("[data-signed-out]").hidden = !ended;
    for (const part of document.querySelectorAll("header, main")) part.classList.toggle("d-none", ended);
  }

  async function ask(active) {
    try {
      const response = await fetch(url, { redirect: "manual", headers: active ? {} : { "X-Unattended": "1" } });
      if (!response.ok && response.type !== "opaqueredirect") return;
      const answer = response.ok ? await response.json() : {};
      ended = answer.user !== user;
      // A page that was waiting for a job has been given the sign-in form, and has nothing to keep.
      if (ended && document.querySelector("main [name=login]")) return location.reload();
      show();
      if (ended) return;
      if (active) reported = Date.now();
      // Signing in again has changed it.
      for (const field of document.getElementsByName("csrfmiddlewaretoken")) field.value = answer.csrf;
    } catch {
      // The server is out of reach for now.
    }
  }

  for (const kind of ["input", "keydown", "pointerdown", "wheel"]) {
    addEventListener(kind, () => {
      if (mayHaveEnded() && kind !== "pointerdown" && !touched) ask(!ended);
      touched = true;
    }, { capture: true, passive: true });
  }
  addEventListener("focus", () => mayHaveEnded() && ask(false));

  setInterval(() => {
    const sending = document.querySelector("form[aria-busy=true], [data-outcome][aria-busy=true]");
    const active = !ended && Boolean(touched || sending);
    touched = false;
    if (active || mayHaveEnded()) ask(active);
  }, 60_000);

  // Before any other listener, so that nothing is sent to a session that is gone.
  addEventListener("submit", async (event) => {
    if (!mayHaveEnded()) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    await ask(true);
    if (ended) return;
    reported = Date.now();
    setTimeout(() => event.target.requestSubmit(event.submitter));
  }, true);

  addEventListener("click", ({ target }) => target.matches("[data-signed-in-again]") && ask(true));
})();
