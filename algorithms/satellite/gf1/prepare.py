"""A GF-1 WFV level 1A product to a scene on the map, in one pass over its pixels."""

from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...i18n import sentences, tr
from ...progress import SILENT, Progress
from ...rasters.cache import small_cache
from ...rasters.grid import Grid
from ...rasters.reading import Raster, RasterLike
from ...results import public
from ...sources import Extent
from ..extents import NoOverlapError, as_extent
from ..scene import create_scene, describe_scene, scaled
from ..sensors.layout import LEVELS, RADIANCE, SURFACE, local_date
from ..zonal.cells import widened
from . import geometry
from .aerosol import AerosolLimits, aerosol_limits, sample_counts
from .atmosphere import MAX_AOT, MAX_SUN_ZENITH, MAX_VIEW_ZENITH, Angles, season
from .calibration import calibration
from .ortho import Ortho
from .product import Product, open_product, protect_products
from .radiometry import Radiometry
from .result import PreparedScene, cautions
from .sun import sun_position
from .terrain import MAX_HEIGHT, MIN_HEIGHT, Dem, Flat, assumed_height

SURROUNDINGS = 15_000  # metres around an extent in which dark targets are sought too


@dataclass(frozen=True)
class Options:
    """How to prepare a GF-1 product.

    Attributes
    ----------
    dem : path, optional
        Ground heights, in any coordinate system.
    extent : Extent, optional
        Only this area is prepared. Polygons, as a path or a GeoDataFrame, stand for their bounds.
    level : str
        "surface", "toa" or "radiance".
    aot : float, optional
        The aerosol optical depth at 550 nm. By default it comes from the darkest targets.
    gains : str, optional
        Four gains and perhaps four offsets; or such sets after labels, as in `WFV1 2023:`.
    latest_gains : bool
        Use the latest gains for a year without any. The result is provisional.
    elevation : float, optional
        Metres, where there is no DEM.
    crs : str, optional
        By default the UTM zone.
    nearest : bool
        Resample by nearest neighbour rather than bilinearly.
    compress : bool
        Halve the file, which is then slower to write and read.
    """

    dem: RasterLike | None = field(default=None, metadata={"is_file": True})
    extent: Extent | None = None
    level: str = SURFACE
    aot: float | None = None
    gains: str | None = None
    latest_gains: bool = False
    elevation: float | None = None
    crs: str | None = None
    nearest: bool = False
    compress: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "extent", as_extent(self.extent))
        if self.level not in LEVELS:
            raise ValueError(f"level must be one of {LEVELS}")
        if self.aot is not None and not 0 <= self.aot <= MAX_AOT:
            raise InputError(tr("The aerosol depth must be from 0 to {most:g}.", most=MAX_AOT))
        if self.elevation is not None and not MIN_HEIGHT <= self.elevation <= MAX_HEIGHT:
            raise InputError(
                tr("The elevation must be from {low} to {high} m.", low=MIN_HEIGHT, high=MAX_HEIGHT)
            )


DEFAULT_OPTIONS = Options()


@public("output", INPUT="source")
def prepare_gf1(
    source: str | Path,
    output: str | Path,
    options: Options = DEFAULT_OPTIONS,
    progress: Progress = SILENT,
) -> PreparedScene:
    """Calibrate, correct and orthorectify a GF-1 WFV level 1A product.

    Parameters
    ----------
    source : path
        The delivered .tar.gz, or any file of the unpacked product.
    output : path
        The GeoTIFF to write.
    options : Options
        The DEM, extent, level, aerosol depth, gains and the like.
    progress : Progress
        Receives messages, and can cancel.

    Returns
    -------
    PreparedScene

    Raises
    ------
    InputError
        If the product is damaged or of another sensor, its year has no gains, or it misses the
        extent.
    """
    protect_products(output)
    with small_cache(), ExitStack() as stack:
        dem = stack.enter_context(Raster(options.dem)) if options.dem else None
        product = stack.enter_context(open_product(source, progress.part(0, 0.25)))
        prepared = _prepare(product, dem, Path(output), options, progress.part(0.25, 1))
    for warning in prepared.warnings:
        progress.warn(warning)
    return prepared


def _prepare(
    product: Product, dem: Raster | None, output: Path, options: Options, progress: Progress
) -> PreparedScene:
    metadata = product.metadata
    lon, lat = geometry.centre(product)
    date = local_date(metadata.time, lon)
    gains = calibration(
        metadata.camera, date.year, options.gains, options.latest_gains, metadata.gains
    )
    grid, terrain = _grid_and_terrain(product, dem, options, progress)
    ortho = Ortho(product, grid, terrain)
    lattice = ortho.lattice
    if not (ortho.window.width and ortho.window.height):
        raise _empty(product)

    # Each patch between four nodes takes the angles at its middle.
    middles = lattice.middles()
    angles = geometry.angles_at(product, *middles)
    scene_angles = _angles_in_image(product, angles, *middles)
    _check_angles(product, scene_angles, options.level)
    radiometry = Radiometry(metadata, gains, season(date, lat))
    around = widened(ortho.window, round(SURROUNDINGS / grid.transform.a), product.image.shape)
    counts, places = sample_counts(product, around, progress.part(0, 0.1))
    aot, limits = options.aot if options.level == SURFACE else None, None
    if options.level == SURFACE and aot is None:
        if not len(counts):
            raise _empty(product)
        limits = aerosol_limits(product, counts, places, terrain, radiometry)
        aot = _automatic_depth(product, limits)
        progress.info(
            tr("The darkest targets give an aerosol optical depth of {aot:.2f}.", aot=aot)
        )

    coefficients = radiometry.coefficients(options.level, angles, aot)
    coefficients = coefficients.reshape(len(lattice.lon) - 1, -1, *coefficients.shape[1:])
    with create_scene(output, grid, 4, options.compress) as dataset:
        written = ortho.write(dataset, coefficients, options.nearest, progress.part(0.1, 1))
        if not written.cells:
            raise _empty(product)
        prepared = PreparedScene(
            name=product.name,
            metadata=metadata,
            date=date,
            level=options.level,
            grid=grid,
            calibration=gains,
            aot=aot,
            aot_limits=limits,
            angles=scene_angles,
            heights=terrain.range,
            height_source="dem" if options.dem else "rpc" if options.elevation is None else "given",
            dem_gaps=written.gaps / written.cells if options.dem else 0,
            saturated=np.count_nonzero(counts.max(axis=1) >= 1023) / max(len(counts), 1),
            area=written.cells * grid.transform.a**2 / 1e6,
            preview=scaled(written.preview, options.level),
        )
        sensor = f"GF1 {metadata.camera}"
        describe_scene(dataset, options.level, metadata.time, date, sensor, gains.provisional)
        dataset.update_tags(**prepared.tags())
    return replace(prepared, warnings=(*_mismatches(product, lon, lat), *cautions(prepared)))


def _grid_and_terrain(
    product: Product, dem: Raster | None, options: Options, progress: Progress
) -> tuple[Grid, Flat]:
    crs = geometry.map_crs(product, options.crs, options.extent)
    terrain: Flat
    if dem:
        widest = geometry.map_grid(product, (MIN_HEIGHT, MAX_HEIGHT), crs, options.extent)
        margin = SURROUNDINGS if options.extent else 0
        terrain = Dem(dem, geometry.surroundings(widest, margin), options.elevation, progress)
    elif options.elevation is not None:
        terrain = Flat(options.elevation)
    else:
        terrain = Flat(
            assumed_height(product.name, product.rpc.mean_height, *geometry.centre(product))
        )
    return geometry.map_grid(product, terrain.range, crs, options.extent), terrain


def _angles_in_image(product: Product, angles: Angles, lon: np.ndarray, lat: np.ndarray) -> Angles:
    """The angles of the places that lie in the image, or of all if it is smaller than a patch."""
    column, row = product.rpc.pixels(lon, lat, product.rpc.mean_height)
    inside = (
        (column >= 0) & (column < product.image.width) & (row >= 0) & (row < product.image.height)
    )
    if not inside.any():
        return angles
    return Angles(angles.sun[inside], angles.view[inside], angles.azimuth[inside])


def _check_angles(product: Product, angles: Angles, level: str) -> None:
    sun, view = angles.sun.max(), angles.view.max()
    if not view < 75:
        raise product.rpc.damaged()
    if level != RADIANCE and sun > 88:
        raise InputError(
            tr(
                "At the CenterTime of {name}, read as Beijing time, the sun is not up over the "
                "scene. Use the metadata as it was delivered.",
                name=product.name,
            )
        )
    if level == SURFACE and (sun > MAX_SUN_ZENITH or view > MAX_VIEW_ZENITH):
        raise InputError(
            tr(
                "{name} has the sun {sun:.0f}° and the camera {view:.0f}° from the zenith. The "
                "atmosphere can be corrected up to {most_sun}° and {most_view}°. Choose the level "
                "Top-of-atmosphere reflectance.",
                name=product.name,
                sun=sun,
                view=view,
                most_sun=MAX_SUN_ZENITH,
                most_view=MAX_VIEW_ZENITH,
            )
        )


def _automatic_depth(product: Product, limits: AerosolLimits) -> float:
    if round(float(limits.highest.min()), 3) >= MAX_AOT:
        raise InputError(
            tr(
                "{name} has no dark water, forest or shade from which to tell the haze: it may be "
                "all cloud, snow or desert. Give the aerosol optical depth (AOT).",
                name=product.name,
            )
        )
    return limits.depth


def _empty(product: Product) -> InputError:
    return NoOverlapError(tr("{name} has no data in the area to be prepared.", name=product.name))


def _mismatches(product: Product, lon: float, lat: float) -> list[str]:
    """Signs that the three files were edited, or do not belong together."""
    metadata, image, found = product.metadata, product.image, []
    if abs(metadata.width - image.width) > 0 or abs(metadata.height - image.height) > 0:
        cause = tr(
            "The image has {width} x {height} pixels, but its metadata says "
            "{columns:g} x {rows:g}.",
            width=image.width,
            height=image.height,
            columns=metadata.width,
            rows=metadata.height,
        )
        found.append(sentences(cause, tr("If it was cut without its RPB file, it is misplaced.")))
    zenith = float(sun_position(metadata.time, lon, lat)[0])
    # Older products give the sun's elevation under the same name.
    if min(abs(metadata.sun_zenith - zenith), abs(90 - metadata.sun_zenith - zenith)) > 3:
        found.append(
            tr(
                "The time and place put the sun {computed:.1f}° from the zenith, but the metadata "
                "says {stated:.1f}°. Check that the .xml and .rpb files belong to this image.",
                computed=zenith,
                stated=metadata.sun_zenith,
            )
        )
    return found
