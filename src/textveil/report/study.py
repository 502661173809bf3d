"""A study's HTML report, made from the analysis document alone."""

from textveil.report import study_tables
from textveil.report.page import render
from textveil.report.study_figures import acceptance_figures, explanation_figures, judgement_figures

_FIGURES = {
    "acceptance": acceptance_figures,
    "explanation": explanation_figures,
    "judgement": judgement_figures,
}


def analysis_page(document: study_tables.Document) -> str:
    task = document["task"]
    return render(
        f"study_{task}.html", document=document, tables=study_tables, figures=_FIGURES[task](document)
    )
