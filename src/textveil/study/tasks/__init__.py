"""Turns a design into its pages: the questionnaires, then one of the three tasks."""

from pathlib import Path

from textveil.study.design import Design, Scale
from textveil.study.materials import Materials, Page, Question
from textveil.study.tasks.acceptance import acceptance_materials
from textveil.study.tasks.explanation import RenderArm, explanation_materials
from textveil.study.tasks.judgement import judgement_materials


def build_materials(design: Design, folder: Path, render_arm: RenderArm) -> Materials:
    """Paths in the design start from `folder`."""
    if design.acceptance:
        materials = acceptance_materials(design.acceptance)
    elif design.explanation:
        materials = explanation_materials(design.explanation, folder, render_arm)
    else:
        assert design.judgement
        materials = judgement_materials(design.judgement, folder)
    pages = [_scale_page(scale) for scale in design.scales]
    if design.demographics:
        questions = [Question(**asked.model_dump(), required=False) for asked in design.demographics]
        text = "You may skip any of these questions."
        pages.append(Page(role="demographics", title="About you", text=text, questions=questions))
    questionnaires = materials.add(*pages)
    for condition in materials.conditions.values():
        condition.blocks.insert(0, questionnaires)
    return materials


def _scale_page(scale: Scale) -> Page:
    return Page(
        role="scale",
        title=scale.title,
        note="Stand-in wording" if scale.stand_in else "",
        text=scale.instructions,
        questions=[
            Question(id=name, text=item.text, options=scale.labels, as_scale=True)
            for name, item in scale.asked().items()
        ],
    )
