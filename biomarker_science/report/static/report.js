// Draws every [data-figure], in the portal and in an offline report alike.
// Each figure then sends a bubbling "figure-drawn" event, which the other scripts here listen for.
"use strict";

const Figures = (() => {
  // An offline report has Plotly inline. The portal names it, so that other pages do without.
  const plotlyAddress = document.currentScript.dataset.plotly;
  const PNG_SCALE = 3; // 288 dots an inch
  const waiting = new Map();
  const drawn = new Map();
  let plotlyLoaded;

  const loadPlotly = () => window.Plotly ?? (plotlyLoaded ??= new Promise((onload) =>
    document.head.append(Object.assign(document.createElement("script"), { src: plotlyAddress, onload }))));

  async function save(element, format) {
    await loadPlotly();
    await draw(element);
    const title = element.closest("section")?.querySelector(".card-title")?.textContent ?? "";
    const filename = title.replace(/[^\p{L}\p{N}]+/gu, " ").trim().slice(0, 80) || "Figure";
    const { width, height } = element.querySelector(".main-svg").getBoundingClientRect();
    await Plotly.downloadImage(element, { format, filename, width, height, scale: format === "png" ? PNG_SCALE : 1 });
  }

  function draw(element) {
    if (waiting.has(element)) {
      const { data, layout } = waiting.get(element);
      waiting.delete(element);
      nearby.unobserve(element);
      // A report has buttons of its own for these.
      const saving = element.closest(".report") ? [] : [["svg", "disk"], ["png", "camera"]].map(([format, icon]) => (
        { name: format, title: `Download as ${format.toUpperCase()}`, icon: Plotly.Icons[icon], click: () => save(element, format) }));
      const config = { responsive: true, displaylogo: false, modeBarButtons: [[...saving, "zoom2d", "pan2d", "resetScale2d"]] };
      drawn.set(element, Plotly.newPlot(element, data, layout, config).then(() =>
        element.dispatchEvent(new CustomEvent("figure-drawn", { bubbles: true }))));
    }
    return drawn.get(element);
  }

  const nearby = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) if (isIntersecting) draw(target);
  }, { rootMargin: "400px" });

  // What is out of sight is drawn a figure at a time, while the browser has nothing else to do.
  async function drawTheRest() {
    while (waiting.size) {
      await new Promise((wake) => setTimeout(wake, 100));
      if (window.requestIdleCallback) await new Promise((wake) => requestIdleCallback(wake, { timeout: 1000 }));
      await draw(waiting.keys().next().value);
    }
  }

  /** Call again after changing the page: new figures are drawn, and those that have gone are freed. */
  async function watch() {
    if (!drawn.size && !document.querySelector("[data-figure]")) return;
    await loadPlotly();
    for (const element of [...waiting.keys(), ...drawn.keys()]) {
      if (element.isConnected) continue;
      nearby.unobserve(element);
      waiting.delete(element);
      if (drawn.delete(element)) Plotly.purge(element);
    }
    for (const element of document.querySelectorAll("[data-figure]")) {
      if (waiting.has(element) || drawn.has(element)) continue;
      const figure = JSON.parse(element.dataset.figure);
      // Its place is kept, so that a link to a later section lands where it should.
      element.style.minHeight = `${figure.layout?.height ?? 450}px`;
      waiting.set(element, figure);
      nearby.observe(element);
    }
    await drawTheRest();
  }

  addEventListener("beforeprint", () => [...waiting.keys()].forEach(draw));
  addEventListener("DOMContentLoaded", watch);
  document.addEventListener("click", ({ target }) => {
    if (target.dataset.save) save(target.closest("section").querySelector("[data-figure]"), target.dataset.save);
  });
  return { watch };
})();
