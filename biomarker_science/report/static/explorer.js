// The threshold and prevalence sliders of an accuracy report. The counts come from the analysis;
// only Bayes' rule is worked out here.
"use strict";

(() => {
  const NO_VALUE = "–";
  // In percent. Screening needs fine steps near zero.
  const STOPS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.75, 1.5, 2.5, ...Array.from({ length: 99 }, (_, i) => i + 1)];

  const count = (value) => (Number.isFinite(value) ? Math.round(value).toLocaleString("en") : NO_VALUE);

  // As display.percent: never rounded to 0% or 100%, and an exact half goes to the even digit.
  function percent(share) {
    if (!Number.isFinite(share)) return NO_VALUE;
    if (share > 0 && share < 0.0005) return "<0.1%";
    if (share >= 0.9995 && share < 1) return ">99.9%";
    const value = 100 * share;
    return `${(value % 1 === 0.25 ? value - 0.01 : value).toFixed(1)}%`;
  }

  /** The shares of everyone tested in each cell, and the predictive values that follow. */
  function expected(curve, stop, prevalence) {
    const [sensitivity, falsePositives] = [curve.tp[stop] / curve.cases, curve.fp[stop] / curve.controls];
    const [tp, fn] = [prevalence * sensitivity, prevalence * (1 - sensitivity)];
    const [fp, tn] = [(1 - prevalence) * falsePositives, (1 - prevalence) * (1 - falsePositives)];
    return { tp, fn, fp, tn, ppv: tp / (tp + fp), npv: tn / (tn + fn) };
  }

  function words(curve, stop, prevalence) {
    const [tp, fp] = [curve.tp[stop], curve.fp[stop]];
    const [fn, tn] = [curve.cases - tp, curve.controls - fp];
    const shares = expected(curve, stop, prevalence);
    // Enough people that a hundred or so are cases.
    const people = 10 ** Math.max(3, Math.ceil(2 - Math.log10(prevalence || 1) - 1e-9));
    const said = {
      condition: curve.conditions[stop],
      sensitivity: percent(tp / curve.cases),
      specificity: percent(tn / curve.controls),
      few: curve.few.includes(stop) ? `A cell holds fewer than ${curve.handful} people.` : "",
      people: count(people),
      ppv: percent(shares.ppv),
      npv: percent(shares.npv),
      ask: prevalence ? "" : "Give the share of cases among those who would be tested, above 0 and below 100.",
    };
    let total = 0;
    for (const [cell, n] of Object.entries({ tp, fn, fp, tn })) {
      said[cell] = count(n);
      // Rounded as running totals, so that the four add up.
      const before = Math.round(total);
      total += people * shares[cell];
      said[`expected-${cell}`] = count(Math.round(total) - before);
    }
    return said;
  }

  function redraw(figure, curve, stop, prevalence) {
    const onPv = (at) => expected(curve, at, prevalence);
    const points = {
      "prevalence": () => [[prevalence, prevalence]],
      "pv": ({ stops }) => stops.map(onPv).map(({ ppv, npv }) => [1 - npv, ppv]),
      "pv point": () => points.pv({ stops: [stop] }),
      "ss point": () => [[curve.fp[stop] / curve.controls, curve.tp[stop] / curve.cases]],
    };
    const moving = [...figure.data.keys()].filter((trace) => figure.data[trace].meta);
    const moved = moving.map((trace) => figure.data[trace].meta).map((meta) => points[meta.shows](meta));
    const [x, y] = [0, 1].map((axis) => moved.map((line) => line.map((point) => point[axis])));
    Plotly.restyle(figure, { x, y }, moving);
  }

  function start(figure, panel) {
    const curve = JSON.parse(panel.dataset.explorer);
    const [threshold, slider, box] = ["threshold", "prevalence", "percent"].map((name) => panel.querySelector(`[data-set=${name}]`));
    const first = Number((100 * curve.prevalence).toPrecision(4));
    const stops = [...new Set([...STOPS, first])].sort((a, b) => a - b);
    let frame;

    function update() {
      const typed = box.valueAsNumber;
      const valid = typed > 0 && typed < 100;
      // The box shows the report's own prevalence rounded; the sums keep all its digits.
      const prevalence = typed === first ? curve.prevalence : valid ? typed / 100 : NaN;
      const stop = threshold.valueAsNumber;
      const said = words(curve, stop, prevalence);
      for (const place of panel.querySelectorAll("[data-show]")) place.textContent = said[place.dataset.show];
      threshold.setAttribute("aria-valuetext", said.condition);
      slider.setAttribute("aria-valuetext", valid ? `${typed}%` : "not set");
      cancelAnimationFrame(frame);
      frame = requestAnimationFrame(() => redraw(figure, curve, stop, prevalence));
    }

    threshold.value = curve.start;
    slider.max = stops.length - 1;
    slider.value = stops.indexOf(first);
    box.value = curve.ask ? "" : first;
    panel.addEventListener("input", ({ target }) => {
      if (target === slider) box.value = stops[slider.valueAsNumber];
      if (target === box && box.value) slider.value = stops.filter((stop) => stop < box.valueAsNumber).length;
      update();
    });
    panel.hidden = false;
    update();
  }

  document.addEventListener("figure-drawn", ({ target }) => {
    const panel = target.closest("section")?.querySelector("[data-explorer]");
    if (panel) start(target, panel);
  });
})();
