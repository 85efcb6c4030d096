"""What the reports of both kinds of trained model say of their scope."""

from ...i18n import mark, sentences, tr
from ..methods.regions import REACH
from ..model import BandModel
from ..sensors.layout import LEVEL_NAMES

BANDS_ALONE = mark("This model, from the bands alone")


def scope_sentences(model: BandModel) -> str:
    """Where a model holds, and for which scenes."""
    regions = tr(
        "It also corrects what the bands miss in each of {count} {count:region|regions} of its "
        "samples. That correction fades over about {reach} km, so in other waters expect at best "
        "the score from the bands alone.",
        count=len(model.regions),
        reach=REACH,
    )
    level = tr("The table has no level column, so a scene's level cannot be checked against it.")
    if model.level:
        level = tr("It applies to scenes of {level}.", level=tr(LEVEL_NAMES[model.level]))
    return sentences(regions if model.regions else "", level)
