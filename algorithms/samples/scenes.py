"""A season of GF-1 archives over the lake with its stations' records, and a Landsat product."""

import datetime
from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyproj
import shapely
from affine import Affine
from rasterio import features
from scipy import ndimage

from ..progress import Progress
from ..rasters.grid import Grid
from ..satellite.extents import transformer
from ..satellite.gf1.atmosphere import Angles, Atmosphere, season
from ..satellite.gf1.calibration import calibration, solar_irradiance
from ..satellite.gf1.metadata import BEIJING
from ..satellite.gf1.sun import sun_distance, sun_position
from ..threads import in_threads
from ..vectors.writing import write_layer
from .landsat import write_landsat
from .noise import smooth_noise
from .products import HEADING, PIXEL, Pass
from .region import CRS, LAKE_LEVEL, Region

# Month and day of 2021, camera, aerosol depth, the plumes' reach in km, shares of scum and cloud.
DAYS = [
    (3, 14, "WFV2", 0.22, 2.6, 0, 0),
    (4, 8, "WFV3", 0.35, 3.4, 0, 0.03),
    (5, 3, "WFV1", 0.15, 4.2, 0.01, 0),
    (6, 5, "WFV2", 0.30, 5.6, 0.03, 0),
    (6, 29, "WFV4", 0.42, 7.0, 0.05, 0.06),
    (7, 28, "WFV3", 0.18, 8.5, 0.09, 0),
    (8, 22, "WFV2", 0.26, 7.5, 0.13, 0.02),
    (9, 20, "WFV1", 0.20, 5.8, 0.06, 0),
    (10, 19, "WFV3", 0.12, 4.4, 0.015, 0),
    (11, 13, "WFV2", 0.28, 3.0, 0, 0),
]
TILTS = {"WFV1": -25, "WFV2": -9, "WFV3": 9, "WFV4": 25}
STATIONS = 14
SHAPE = 736, 1024
COARSE = 8  # pixels along a cell of the fields that vary smoothly
# Blue, green, red and near infrared.
CLEAN, POLLUTED = np.array([[0.022, 0.034, 0.012, 0.002], [0.042, 0.072, 0.062, 0.030]], np.float32)
SILT, SCUM = np.array([[0.003, 0.004, 0.003, 0.001], [0.036, 0.085, 0.046, 0.27]], np.float32)
CROPS, SOIL = np.array([[0.028, 0.060, 0.036, 0.34], [0.085, 0.115, 0.135, 0.21]], np.float32)
CLOUD = np.array([0.55] * 4, np.float32)
SHADE = 0.35  # the light that is left in a cloud's shadow
CLOUD_HEIGHT = 1500
# Header: the values in clean water and at the edge of a plume, and the decimals.
INDICATORS = {
    "DO (mg/L)": (8.6, 6.0, 2),
    "CODMn (mg/L)": (2.8, 5.4, 1),
    "NH3-N (mg/L)": (0.12, 0.7, 2),
    "TP (mg/L)": (0.018, 0.05, 3),
    "Turbidity (NTU)": (4.0, 15.0, 1),
}


@dataclass(frozen=True)
class _Landscape:
    """What stays the same on every date, in pixels on the map."""

    transform: Affine
    bare: np.ndarray  # 0 for full crops to 1 for bare soil; negative in water
    mouths: np.ndarray  # of the rivers that pollute
    stations: np.ndarray


def write(region: Region, folder: Path, rng: np.random.Generator, progress: Progress) -> None:
    archives = folder / "gf1"
    archives.mkdir()
    ground = _landscape(region, rng)
    west, south, east, north = region.lake.bounds
    lon, lat = map(
        float, region.lon_lat(np.array((west + east) / 2), np.array((south + north) / 2))
    )

    def scene(job: tuple[tuple, np.random.Generator]) -> tuple[Pass, np.ndarray, float, np.ndarray]:
        (month, day, camera, aot, *state), own = job
        time = datetime.datetime(2021, month, day, 11, int(own.integers(30)), tzinfo=BEIJING)
        look = Pass(camera, time, lon, lat, LAKE_LEVEL, SHAPE, TILTS[camera])
        reflectance, cloud, pollution = _reflectance(look, ground, own, *state)
        return look, _counts(look, reflectance, aot, own), cloud, pollution

    names = [f"L{number:02}" for number in range(1, STATIONS + 1)]
    places = dict(zip(("lon", "lat"), region.lon_lat(*ground.stations.T), strict=True))
    records, jobs = [], zip(DAYS, rng.spawn(len(DAYS)), strict=True)
    for look, counts, cloud, pollution in in_threads(scene, jobs, progress):
        look.pack(counts, cloud, archives)
        rows = {"station": names, "water_body": "lake", "date": f"{look.time:%Y-%m-%d}", **places}
        for header, (clean, edge, decimals) in INDICATORS.items():
            values = clean * (edge / clean) ** (2 * pollution) * rng.lognormal(0, 0.06, STATIONS)
            rows[header] = values.round(decimals)
        records.append(pd.DataFrame(rows))
    write_layer(pd.concat(records, ignore_index=True), folder / "lake_records.csv")
    _write_landsat(ground, folder / "landsat", rng)
    points = shapely.points(ground.stations)
    layer = gpd.GeoDataFrame({"station": names, "water_body": "lake"}, geometry=points, crs=CRS)
    write_layer(layer, folder / "lake_stations.gpkg")


def _write_landsat(ground: _Landscape, folder: Path, rng: np.random.Generator) -> None:
    """One more summer day, in cells twice as wide, with scum and a few clouds."""
    bare = ground.bare[::2, ::2]

    def patches(size: float, above: float) -> np.ndarray:
        return np.clip(4 * (smooth_noise(bare.shape, size, rng, 1.3) - above), 0, 1)

    water = _mix(_mix(CLEAN[:, None, None], POLLUTED, patches(90, 0) / 2), SCUM, patches(30, 1.2))
    image = np.where(bare < 0, water, _mix(CROPS[:, None, None], SOIL, bare))
    swir = np.where(bare < 0, 0.2 * image[3], 0.16 + 0.12 * bare)
    clouds = patches(35, 1.9)
    shadows = ndimage.shift(clouds, (-14, -18), order=0)
    image = np.array([*image, swir]) * (1 - (1 - SHADE) * shadows)
    image += clouds * (CLOUD[0] - image)
    folder.mkdir()
    transform = Affine(2 * PIXEL, 0, ground.transform.c, 0, -2 * PIXEL, ground.transform.f)
    grid = Grid(len(bare), bare.shape[1], transform, pyproj.CRS(CRS).to_wkt())
    write_landsat(folder, datetime.date(2021, 8, 30), grid, image, clouds > 0.3, shadows > 0.5)


def _landscape(region: Region, rng: np.random.Generator) -> _Landscape:
    west, south, east, north = region.lake.envelope.buffer(5000).bounds
    transform = Affine(PIXEL, 0, west, 0, -PIXEL, north)
    shape = int((north - south) / PIXEL), int((east - west) / PIXEL)
    rows, columns = np.indices(shape)
    strips = (rows + columns // 5) // 14
    parcels = (columns - rows // 5 + 1000 + rng.integers(0, 40, strips.max() + 1)[strips]) // 22
    bare = rng.beta(0.9, 3, (strips.max() + 1, parcels.max() + 1)).astype(np.float32)[
        strips, parcels
    ]
    water = [region.lake, *shapely.buffer(region.rivers, 22, quad_segs=2)]
    bare[features.rasterize(water, shape, transform=transform) > 0] = -1

    shore = shapely.get_coordinates(region.lake)
    inflows = shapely.get_coordinates(shapely.get_point(region.rivers[:, None], [0, -1]))
    inflows = inflows[shapely.distance(shapely.points(inflows), region.lake) < 200]
    mouths = inflows[np.argsort(inflows[:, 0])[:2]] if len(inflows) else shore[:1]
    # Spread evenly: each is the farthest candidate from those before it.
    candidates = rng.uniform(shore.min(axis=0), shore.max(axis=0), (600, 2))
    candidates = candidates[shapely.contains_xy(region.lake.buffer(-700), *candidates.T)]
    room, stations = 1e5 - np.hypot(*(candidates - mouths[0]).T), []
    for _ in range(STATIONS):
        stations.append(candidates[room.argmax()])
        room = np.minimum(room, np.hypot(*(candidates - stations[-1]).T))
    return _Landscape(
        transform, bare, mouths, np.array(sorted(stations, key=lambda place: place[0]))
    )


def _reflectance(
    look: Pass,
    ground: _Landscape,
    rng: np.random.Generator,
    reach: float,
    scum: float,
    cloud: float,
) -> tuple[np.ndarray, float, np.ndarray]:
    """The image's surface reflectance, its share of cloud, and the pollution at the stations."""
    rows, columns = (np.arange(0, side + 1, COARSE) for side in SHAPE)
    x, y = transformer(4326, CRS).transform(*look.ground(*np.meshgrid(columns, rows)))
    down, across = (
        np.float32(np.maximum(1 - abs(np.arange(nodes[-1])[:, None] - nodes) / COARSE, 0))
        for nodes in (rows, columns)
    )

    def fine(field: np.ndarray) -> np.ndarray:
        return np.asarray(down @ field.astype(np.float32) @ across.T)

    def noise(size: float, roughness: float = 1.5) -> np.ndarray:
        return smooth_noise(x.shape, size, rng, roughness)

    def patches(field: np.ndarray, share: float, among: np.ndarray) -> np.ndarray:
        """From 0 to 1 where a field is in its highest share."""
        edge = np.quantile(field[among], 1 - share) if share else np.inf
        return np.clip(3 * (fine(field) - np.float32(edge)), 0, 1)

    on_map = np.array([x - ground.transform.c, ground.transform.f - y]) / PIXEL
    in_water = ground.bare[on_map[1].astype(int), on_map[0].astype(int)] < 0
    bare = ground.bare[fine(on_map[1]).astype(int), fine(on_map[0]).astype(int)]
    distance = np.min([np.hypot(x - a, y - b) for a, b in ground.mouths], axis=0) / 1000
    pollution = 1 / (1 + np.exp(4 * (distance / reach - 1) + 0.9 * noise(30)))
    water = _mix(CLEAN[:, None, None], POLLUTED, fine(pollution))
    water += SILT[:, None, None] * fine(np.abs(0.7 * noise(40) + rng.normal(0, 0.4)))
    water = _mix(water, SCUM, patches(noise(9, 1.1) + 4 * pollution, scum, in_water))
    image = np.where(bare < 0, water, _mix(CROPS[:, None, None], SOIL, bare))
    clouds = patches(noise(14), cloud, np.isfinite(x))
    image *= 1 - (1 - SHADE) * ndimage.shift(clouds, _shadow_offset(look), order=0)
    image = _mix(image, CLOUD, clouds)
    nearest = [np.hypot(x - a, y - b).argmin() for a, b in ground.stations]
    return image, cloud, pollution.ravel()[nearest]


def _shadow_offset(look: Pass) -> np.ndarray:
    """The image's rows and columns from a cloud to its shadow."""
    zenith, azimuth = np.radians(sun_position(look.time, look.lon, look.lat))
    turn = azimuth - HEADING
    return np.array([np.cos(turn), -np.sin(turn)]) * CLOUD_HEIGHT * np.tan(zenith) / PIXEL


def _mix(under: np.ndarray, over: np.ndarray, share: np.ndarray) -> np.ndarray:
    return np.asarray(under + share * (over[:, None, None] - under))


def _counts(
    look: Pass, reflectance: np.ndarray, aot: float, rng: np.random.Generator
) -> np.ndarray:
    sun, azimuth = sun_position(look.time, np.array([look.lon]), look.lat)
    angles = Angles(sun, np.array([abs(look.tilt)]), look.view_azimuth - azimuth)
    air = Atmosphere(look.camera, angles, season(look.time.date(), look.lat)).terms(aot, LAKE_LEVEL)
    light = solar_irradiance(look.camera) * np.cos(np.radians(sun)) / sun_distance(look.time) ** 2
    counts = air.toa(reflectance.reshape(4, -1))
    counts *= (light / np.pi / calibration(look.camera, look.time.year).gains)[:, None]
    counts += rng.random(counts.shape, np.float32)  # a little noise, which also rounds
    return np.asarray(counts.clip(1, 1023).astype(np.uint16).reshape(4, *SHAPE))
