from contextlib import closing
from datetime import datetime, time
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingContext,
    QgsProcessingParameterDateTime,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterVectorLayer,
    QgsProject,
    QgsReferencedRectangle,
)

from ...algorithms.errors import CancelledError, InputError
from ...algorithms.files import require_format
from ...algorithms.i18n import mark, tr
from .. import parameters as p
from ..base import Algorithm

ONE_PAGE, BY_DATE, BY_ZONE = range(3)


class ExportMap(Algorithm):
    title = mark("Export map")
    summary = mark("Lays results out as a finished map, in PDF, PNG or SVG.")
    help = mark(
        "The page has a title, legend, scale bar, north arrow, graticule, station labels, and a "
        "line on the method, its accuracy and the date. Layers keep their styles. Points are drawn "
        "over lines, and lines over the other layers, which keep the order that you give.\n\n"
        "A layer with several dates shows the latest, or gets a page for each. Pages go into one "
        "PDF, or into numbered pictures.\n\n"
        "The layout is also added to Project > Layouts for editing, with its own copies of the "
        "layers in a group at the foot of the Layers panel."
    )
    keywords = mark("print,layout,atlas,pdf,png,svg,legend,figure")

    def flags(self) -> Any:
        return super().flags() | Qgis.ProcessingAlgorithmFlag.NoThreading

    def declare(self) -> list[p.Definition]:
        def day(key: str, label: str, help: str) -> p.Definition:
            kind = Qgis.ProcessingDateTimeParameterDataType.Date
            definition = QgsProcessingParameterDateTime(key, label, kind)
            return p.finish(definition, help, optional=True, advanced=True)

        formats = "PDF (*.pdf);;PNG (*.png);;SVG (*.svg)"
        return [
            p.finish(
                QgsProcessingParameterMultipleLayers("LAYERS", tr("Layers"), p.Kind.MapLayer),
                tr("The results to show and any background, topmost first."),
            ),
            p.text("TITLE", tr("Title"), tr("If empty, the main result gives the title.")),
            p.choice("PAPER", tr("Paper"), tr("The size of the page."), ["A4", "A3"], 0),
            p.choice(
                "ATLAS",
                tr("Pages"),
                tr("One map, or an atlas with a page for each date or each zone."),
                [tr("One page"), tr("A page for each date"), tr("A page for each zone")],
                ONE_PAGE,
            ),
            p.finish(
                QgsProcessingParameterVectorLayer("ZONES", tr("Zones"), [p.POLYGONS]),
                tr("Districts, lakes or basins, for an atlas with a page for each zone."),
                optional=True,
            ),
            p.field(
                "ZONE_FIELD", tr("Zone name field"), tr("Names each page."), "ZONES", advanced=True
            ),
            *p.imprint(),
            p.flag(
                "FAILING_ONLY",
                tr("Label only failing stations"),
                tr("Those off their target class or, without one, beyond class III."),
            ),
            day("FIRST_DATE", tr("First date"), tr("Earlier dates get no page.")),
            day(
                "LAST_DATE", tr("Last date"), tr("A single page shows the latest date up to this.")
            ),
            p.choice(
                "ORIENTATION",
                tr("Orientation"),
                tr("By default the page suits the shape of the map."),
                [tr("Automatic"), tr("Landscape"), tr("Portrait")],
                0,
                advanced=True,
            ),
            p.extent("EXTENT", tr("Extent"), tr("If empty, all the results."), advanced=True),
            p.text(
                "NOTE",
                tr("Note"),
                tr("Replaces the line on method and accuracy under the map."),
                advanced=True,
            ),
            p.flag("LABELS", tr("Label stations"), tr("Where there is room."), True, advanced=True),
            p.number(
                "DPI",
                tr("Resolution (dpi)"),
                tr("For pictures, and for rasters in a PDF."),
                *(300, 50, 600),
                whole=True,
                advanced=True,
            ),
            p.flag(
                "KEEP_LAYOUT",
                tr("Add the layout to the project"),
                tr("So that you can edit it in the layout manager."),
                True,
                advanced=True,
            ),
            p.file_output("OUTPUT", tr("Map"), tr("A PDF, PNG or SVG file."), formats),
        ]

    def perform(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: Any
    ) -> dict[str, Any]:
        """Layouts belong to the Qt thread and need none of our packages, so there is no worker."""
        from ..delivery.destinations import File
        from ..delivery.guard import check_run
        from ..layers import quiet_gdal, to_python
        from ..layouts.composing import MapOptions, compose
        from ..layouts.legend import is_cut_short
        from ..layouts.printing import ENDINGS, print_layout, staged_pages
        from ..layouts.sheet import PAPERS

        def read(reader: Any, key: str) -> Any:
            return reader(parameters, key, context)

        def day(key: str, hour: time) -> datetime | None:
            chosen = to_python(read(self.parameterAsDateTime, key))
            return chosen and datetime.combine(chosen, hour)

        path = Path(read(self.parameterAsFileOutput, "OUTPUT"))
        require_format(path, list(ENDINGS))
        pages = read(self.parameterAsEnum, "ATLAS")
        zones = read(self.parameterAsVectorLayer, "ZONES") if pages == BY_ZONE else None
        if pages == BY_ZONE and zones is None:
            raise InputError(tr("Choose the zones (ZONES) for an atlas with a page for each zone."))
        extent = read(self.parameterAsExtent, "EXTENT")
        extent = QgsReferencedRectangle(extent, read(self.parameterAsExtentCrs, "EXTENT"))
        options = MapOptions(
            title=read(self.parameterAsString, "TITLE"),
            note=read(self.parameterAsString, "NOTE"),
            paper=list(PAPERS)[read(self.parameterAsEnum, "PAPER")],
            portrait=[None, False, True][read(self.parameterAsEnum, "ORIENTATION")],
            extent=None if extent.isEmpty() else extent,
            labels=read(self.parameterAsBoolean, "LABELS"),
            failing_only=read(self.parameterAsBoolean, "FAILING_ONLY"),
            issuer=read(self.parameterAsString, "ISSUER"),
            approval_number=read(self.parameterAsString, "APPROVAL_NUMBER"),
            by_date=pages == BY_DATE,
            first=day("FIRST_DATE", time.min),
            last=day("LAST_DATE", time.max),
            zones=zones,
            zone_field=read(self.parameterAsString, "ZONE_FIELD"),
        )
        project = context.project() or QgsProject()
        with quiet_gdal():
            layers = read(self.parameterAsLayerList, "LAYERS")
        output = File(path.absolute(), self.parameterDefinition("OUTPUT"), None, context)
        with closing(output):
            check_run(self.parameterDefinitions(), parameters, [output], context)
        composition = compose(layers, options, project)
        if composition.omissions:
            feedback.pushWarning(composition.omissions)
        if is_cut_short(composition.layout.itemById("legend")):
            feedback.pushWarning(
                tr("The legend does not fit on the page. Choose A3, or fewer layers or classes.")
            )
        feedback.setProgress(5)
        with staged_pages(path) as target:
            print_layout(composition.layout, target, read(self.parameterAsInt, "DPI"), feedback)
            if feedback.isCanceled():
                raise CancelledError
        if context.project() and read(self.parameterAsBoolean, "KEEP_LAYOUT"):
            composition.add_to(project)
            if any(layer.providerType() == "memory" for layer in composition.layers):
                feedback.pushInfo(
                    tr(
                        "The layout shows temporary layers, which will be empty when the project "
                        "is next opened. To edit it later, make the layers in its group permanent."
                    )
                )
        return {"OUTPUT": str(path)}
