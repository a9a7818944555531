from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from apps.assays.spectra import actions, screening, selectors
from apps.core.inputs.forms import SchemaForm
from apps.studies.endpoints.pages import ActionPage, DetailPage
from biomarker_science.seldi import figures, reference


class SpectraPage(DetailPage):
    """The first spectrum in full, and all of them overlaid."""

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = super().get_context_data(**kwargs)
        if spectra := context["detail"].spectra:
            context["first"] = first = spectra[0].spectrum
            context["figure"] = figures.spectrum_figure(first)
            context["overlay"] = figures.overlay_figure([(s.label, s.spectrum) for s in spectra])
        return context


class ReferencesPage(DetailPage):
    detail = actions.REFERENCES

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = super().get_context_data(**kwargs)
        rules, labs = context["rules"], [lab for lab in context["detail"].labs if lab.spots]
        charts: dict[str, list[figures.Json]] = {}
        for known in rules.reference_peaks if labs else ():
            for measure in reference.MEASURES:
                values = {
                    lab.lab: [spot.peaks.get(known.label, {}).get(measure) for spot in lab.spots]
                    for lab in labs
                }
                limits = reference.limits(known, rules).get(measure, [])
                drawn = figures.reference_figure(measure, values, limits)
                charts.setdefault(known.label, []).append(drawn)
        out = [(lab.lab, spot) for lab in labs for spot in lab.spots if spot.faults]
        total = sum(len(lab.spots) for lab in labs)
        return {**context, "charts": charts, "out": out, "total": total}


class RatePage(ActionPage):
    """It shows neither the measures nor the call, so that the rating is the person's own."""

    action = actions.RATE

    def following(self) -> tuple[str, int]:
        aliquot = self.target
        waiting = selectors.to_rate(aliquot.round, aliquot.lab, self.member, after=aliquot.pk)
        if not waiting:
            return self.address("spectrum-quality"), 0
        return reverse("rate-spectrum", args=[self.member.study_id, waiting[0]]), len(waiting)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        aliquot = self.target
        spectra = selectors.own_spectra(aliquot, self.member).spectra
        if not (spectra and (current := spectra[0]).spectrum.baseline):
            return super().get_context_data(**kwargs)
        rated = screening.ratings(aliquot.round, aliquot.lab)
        run, _, position = current.reading.partition(":")
        degraded = sum(rating.degraded for rating in rated.values())
        skip, waiting = self.following()
        return super().get_context_data(
            **kwargs,
            current=current,
            figure=figures.spectrum_figure(current.spectrum, with_peaks=False),
            earlier=rated.get((run, int(position))),
            good=len(rated) - degraded,
            degraded=degraded,
            skip=skip,
            waiting=waiting,
        )

    def submit(self, form: SchemaForm) -> HttpResponse:
        rating = self.action.run(self.target, form.validated(self.schema), by=self.member)
        address, waiting = self.following()
        if not waiting:
            messages.success(self.request, f"{rating} was the last spectrum to rate.")
        return redirect(address)
