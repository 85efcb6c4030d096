"""Small made-up products, which need no validation data."""

import datetime
import io
import tarfile

import numpy as np

from envirogauge.algorithms.samples.products import Pass
from envirogauge.algorithms.satellite.gf1.metadata import BEIJING
from envirogauge.benchmarks.gf1_products import edited, write_product

TIME = datetime.datetime(2020, 7, 28, 11, tzinfo=BEIJING)


def make_product(folder, counts=None, time=TIME, place=(117.5, 31.2, 20), layout=None, **fields):
    """The image of an unpacked product. `fields` replace those of its XML."""
    if counts is None:
        noise = np.random.default_rng(0).integers(0, 40, (4, 60, 80))
        counts = (noise + np.reshape([330, 230, 150, 80], (4, 1, 1))).astype(np.uint16)
    look = Pass("WFV4", time, *place, counts.shape[1:], 25)
    xml = edited(look.xml(0), **fields)
    return write_product(folder, look.name, counts, xml, look.rpb(), **layout or {})


def members_of(image):
    return {file.name: file.read_bytes() for file in sorted(image.parent.glob(f"{image.stem}.*"))}


def pack(path, members, mode="w:gz"):
    with tarfile.open(path, mode) as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return path
