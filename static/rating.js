// A plain key presses whatever names it in data-key.
"use strict";

document.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input, textarea, select")) return;
  const keyed = [...document.querySelectorAll("[data-key]")];
  keyed.find(({ dataset }) => dataset.key === event.key.toLowerCase())?.click();
});

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-back]")) history.back();
});

// A page that the browser kept would still be marked as being sent.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
