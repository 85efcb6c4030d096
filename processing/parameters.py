"""Short ways to declare parameters. Each takes a key, a label and its help, then its options."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from qgis.core import (
    Qgis,
    QgsProcessingOutputNumber,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterExtent,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
)

from ..algorithms.i18n import tr

Definition: TypeAlias = QgsProcessingParameterDefinition
Kind = Qgis.ProcessingSourceType
POINTS, LINES, POLYGONS = Kind.VectorPoint, Kind.VectorLine, Kind.VectorPolygon
ANY_GEOMETRY, TABLE = Kind.VectorAnyGeometry, Kind.Vector


def finish(
    definition: Definition, help: str, optional: bool = False, advanced: bool = False
) -> Definition:
    definition.setHelp(help)
    if optional:
        definition.setFlags(definition.flags() | Qgis.ProcessingParameterFlag.Optional)
    if advanced:
        definition.setFlags(definition.flags() | Qgis.ProcessingParameterFlag.Advanced)
    return definition


def features(key: str, label: str, help: str, *kinds: Any, **flags: bool) -> Definition:
    definition = QgsProcessingParameterFeatureSource(key, label, list(kinds or [ANY_GEOMETRY]))
    return finish(definition, help, **flags)


def raster(key: str, label: str, help: str, **flags: bool) -> Definition:
    return finish(QgsProcessingParameterRasterLayer(key, label), help, **flags)


def rasters(key: str, label: str, help: str, **flags: bool) -> Definition:
    return finish(QgsProcessingParameterMultipleLayers(key, label, Kind.Raster), help, **flags)


def file(key: str, label: str, help: str, file_filter: str = "", **flags: bool) -> Definition:
    return finish(QgsProcessingParameterFile(key, label, fileFilter=file_filter), help, **flags)


def files(key: str, label: str, help: str, **flags: bool) -> Definition:
    return finish(QgsProcessingParameterMultipleLayers(key, label, Kind.File), help, **flags)


def folder(key: str, label: str, help: str, **flags: bool) -> Definition:
    behaviour = Qgis.ProcessingFileParameterBehavior.Folder
    return finish(QgsProcessingParameterFile(key, label, behaviour), help, **flags)


def field(
    key: str, label: str, help: str, parent: str = "INPUT", many: bool = False, **flags: bool
) -> Definition:
    """Optional unless said otherwise, since columns are recognised from their headers."""
    definition = QgsProcessingParameterField(key, label, None, parent, allowMultiple=many)
    return finish(definition, help, **{"optional": True} | flags)


def number(
    key: str,
    label: str,
    help: str,
    default: float | None = None,
    low: float | None = None,
    high: float | None = None,
    whole: bool = False,
    **flags: bool,
) -> Definition:
    """Without a default it is optional, and reads as None when left empty."""
    kinds = Qgis.ProcessingNumberParameterType
    definition = QgsProcessingParameterNumber(
        key, label, kinds.Integer if whole else kinds.Double, default
    )
    if low is not None:
        definition.setMinimum(low)
    if high is not None:
        definition.setMaximum(high)
    if not whole:
        definition.setMetadata({"widget_wrapper": {"decimals": 3}})
    return finish(definition, help, **{"optional": default is None} | flags)


def choice(
    key: str,
    label: str,
    help: str,
    options: Sequence[str],
    default: int | list[int] | None = None,
    many: bool = False,
    **flags: bool,
) -> Definition:
    """Without a default it is optional, and reads as None when left empty."""
    definition = QgsProcessingParameterEnum(key, label, list(options), many, default)
    return finish(definition, help, **{"optional": default is None} | flags)


def flag(key: str, label: str, help: str, default: bool = False, **flags: bool) -> Definition:
    return finish(QgsProcessingParameterBoolean(key, label, default), help, **flags)


def text(key: str, label: str, help: str, default: str | None = None, **flags: bool) -> Definition:
    definition = QgsProcessingParameterString(key, label, default)
    return finish(definition, help, **{"optional": True} | flags)


def extent(key: str, label: str, help: str, **flags: bool) -> Definition:
    return finish(QgsProcessingParameterExtent(key, label), help, **{"optional": True} | flags)


def method(help: str) -> Definition:
    """The choice between the recommended method (0) and the published one (1)."""
    return choice("METHOD", tr("Method"), help, [tr("Recommended"), tr("As published")], 0)


def imprint() -> list[Definition]:
    """What a map or a bulletin that is published must state."""
    issuer = tr("The centre or bureau that issues it.")
    approval = tr("The 审图号 of the boundaries that the map shows. It is printed under the map.")
    return [
        text("ISSUER", tr("Issuing unit"), issuer),
        text("APPROVAL_NUMBER", tr("Map approval number"), approval),
    ]


def seed() -> Definition:
    help = tr("On one computer, the same seed gives the same result.")
    return number("SEED", tr("Random seed"), help, 0, 0, 2**31 - 1, whole=True, advanced=True)


def rivals(default: bool = True) -> Definition:
    help = tr(
        "Also trains the other methods on the same data, to show them in the report. The naive "
        "baselines are always scored."
    )
    return flag("RIVALS", tr("Compare with rival methods"), help, default=default, advanced=True)


def model(help: str) -> Definition:
    return file("MODEL", tr("Model"), help, _model_filter())


def _model_filter() -> str:
    return tr("EnviroGauge models") + " (*.egmodel)"


def _destination(definition: Definition, help: str, by_default: bool) -> Definition:
    """All outputs but OUTPUT and MODEL can be skipped."""
    definition.setCreateByDefault(by_default)
    return finish(definition, help, optional=definition.name() not in ("OUTPUT", "MODEL"))


def layer_output(
    key: str, label: str, help: str, kind: Any = ANY_GEOMETRY, by_default: bool = True
) -> Definition:
    return _destination(QgsProcessingParameterFeatureSink(key, label, kind), help, by_default)


def raster_output(key: str, label: str, help: str, by_default: bool = True) -> Definition:
    return _destination(QgsProcessingParameterRasterDestination(key, label), help, by_default)


def file_output(
    key: str, label: str, help: str, file_filter: str, by_default: bool = True
) -> Definition:
    definition = QgsProcessingParameterFileDestination(key, label, file_filter)
    return _destination(definition, help, by_default)


def folder_output(key: str, label: str, help: str) -> Definition:
    return _destination(QgsProcessingParameterFolderDestination(key, label), help, True)


def model_output(help: str) -> Definition:
    return file_output("MODEL", tr("Model"), help, _model_filter())


def report_output(help: str) -> Definition:
    return file_output("REPORT", tr("Report"), help, tr("HTML files") + " (*.html)")


def number_output(key: str, label: str) -> QgsProcessingOutputNumber:
    return QgsProcessingOutputNumber(key, label)


def skill_output() -> QgsProcessingOutputNumber:
    return number_output("SKILL", tr("Skill: 1 better than the baselines, 0 unclear, -1 worse"))
