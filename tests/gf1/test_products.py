"""Products as users keep them, and damaged ones."""

import gzip
import tarfile
import tempfile
from contextlib import suppress

import numpy as np
import pytest

from envirogauge.algorithms.errors import InputError, WriteError
from envirogauge.algorithms.satellite.archives.listing import find_scenes
from envirogauge.algorithms.satellite.gf1 import archive
from envirogauge.algorithms.satellite.gf1.calibration import calibration
from envirogauge.algorithms.satellite.gf1.metadata import read_metadata
from envirogauge.algorithms.satellite.gf1.prepare import prepare_gf1
from envirogauge.algorithms.satellite.gf1.product import is_product
from envirogauge.benchmarks.gf1_products import edited, real_part, write_product
from envirogauge.tests.gf1.helpers import TIME, make_product, members_of, pack
from envirogauge.tests.helpers import files_in, stored

ROUNDS = 60


@pytest.fixture
def image(tmp_path):
    return make_product(tmp_path / "raw")


@pytest.fixture
def prepare(tmp_path):
    def values(source):
        prepare_gf1(source, tmp_path / "out" / "scene.tif")
        return stored(tmp_path / "out" / "scene.tif")

    return values


def test_every_way_of_keeping_a_product_gives_the_same_scene(tmp_path, image, prepare, monkeypatch):
    monkeypatch.setattr(archive, "PIECE", 3000)
    members, expected = members_of(image), prepare(image)
    extras = {"order.xml": b"<order/>", f"{image.stem}.rpb.aux.xml": b"<a/>", "._a.xml": b"\0\5"}
    xml = image.with_suffix(".xml")
    chinese = xml.read_text().replace("UTF-8", "GBK").replace("SYNTHETIC", "标准产品").encode("gbk")
    plain = pack(tmp_path / "plain.tar.gz", members, "w")
    (halves := tmp_path / "halves.tgz").write_bytes(
        gzip.compress(plain.read_bytes()[:9000])
        + gzip.compress(plain.read_bytes()[9000:])
        + bytes(99)
    )
    layouts = (
        {"interleave": "band"},
        {"tiled": True, "compress": "lzw"},
        {"endianness": "big", "bigtiff": "yes"},
    )
    others = [make_product(tmp_path / str(k), layout=layout) for k, layout in enumerate(layouts)]
    sources = [
        *(xml, image.with_suffix(".rpb"), image.parent, plain, halves, *others),
        *(pack(other.with_name("a.tar.gz"), members_of(other)) for other in others),
        pack(tmp_path / "a.tar.gz", {f"./影像/{k}": v for k, v in (extras | members).items()}),
        pack(
            tmp_path / "B.TAR.GZ",
            {
                k.upper(): v.replace(b";\n", b";\r\n") if "rpb" in k else v
                for k, v in members.items()
            },
        ),
        pack(tmp_path / "c.tar.gz", members | {xml.name: chinese}),
        pack(tmp_path / "d.tar.gz", members | {xml.name: xml.read_text().encode("utf-8-sig")}),
    ]
    for source in sources:
        assert np.array_equal(prepare(source), expected), source


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        (".rpb", "RPB file .* is missing"),
        (".tiff", "image .* is missing"),
        (".xml", "No GF-1 metadata"),
    ],
)
def test_a_missing_file_is_named(tmp_path, image, prepare, ending, message):
    image.with_suffix(ending).unlink()
    for source in (pack(tmp_path / "a.tar.gz", members_of(image)), next(image.parent.iterdir())):
        with pytest.raises(InputError, match=message):
            prepare(source)


def test_no_file_takes_the_metadata_of_another_product(image, prepare):
    other = make_product(image.parent, time=TIME.replace(day=1))
    with pytest.raises(InputError, match="several products"):
        prepare(image.parent)
    other.with_suffix(".xml").unlink()
    other.with_suffix(".jpg").touch()
    for source in (other, other.with_suffix(".jpg")):
        with pytest.raises(InputError, match="No GF-1 metadata"):
            prepare(source)


def test_real_metadata_of_other_sensors(data, prepare):
    for file in (data / "gf1/products/other_gaofen").iterdir():
        with pytest.raises(InputError, match=r"PMS[12] sensor of GF[12]"):
            prepare(file)


def test_truncation_is_noticed_wherever_it_falls(tmp_path, image, prepare):
    packed = pack(tmp_path / "a.tar.gz", members_of(image))
    plain = pack(tmp_path / "a.tar", members_of(image), "w")
    cuts = {
        packed: [0, 1, 20, 9000, -9, -1],
        plain: [100, 9000, 30_000],
        image: [0, 9, 9000, -2000],
    }
    for file, places in cuts.items():
        whole = file.read_bytes()
        for place in places:
            file.write_bytes(whole[:place])
            with pytest.raises(InputError, match="truncated"):
                prepare(file)


def test_scenes_are_found_once_each(tmp_path, image):
    packed = pack(tmp_path / f"{image.stem}.tar.gz", members_of(image))
    second = pack(tmp_path / "second.tgz", members_of(image))
    prepare_gf1(packed, prepared := tmp_path / f"{image.stem}.tif")
    assert [is_product(p) for p in (packed, image, image.with_suffix(".xml"), prepared)] == [
        1,
        1,
        1,
        0,
    ]
    assert set(find_scenes([tmp_path, packed, prepared])) == {image, second, prepared}


def test_members_cannot_reach_outside_the_archive(tmp_path, image, prepare):
    expected, members = prepare(image), members_of(image)
    climbing = pack(
        tmp_path / "a.tar.gz",
        {f"../{k}": v for k, v in members.items()} | {str(tmp_path / "x"): b"x"},
    )
    linked = pack(tmp_path / "b.tar", {k: v for k, v in members.items() if k != image.name}, "w")
    with tarfile.open(linked, "a") as file:
        link = tarfile.TarInfo(image.name)
        link.type, link.linkname = tarfile.SYMTYPE, str(image)
        file.addfile(link)
    before = files_in(tmp_path)
    assert np.array_equal(prepare(climbing), expected)
    with pytest.raises(InputError, match="is missing"):
        prepare(linked)
    assert files_in(tmp_path) == before


def test_endless_archives_are_refused(tmp_path, prepare, monkeypatch):
    header = tarfile.TarInfo("a")
    header.type, header.size = tarfile.GNUTYPE_LONGNAME, 2**32
    (long := tmp_path / "a.tar").write_bytes(header.tobuf(tarfile.GNU_FORMAT))
    many = pack(tmp_path / "b.tgz", dict.fromkeys(map(str, range(1100)), b""))
    monkeypatch.setattr(archive, "MAX_BYTES", 2**22)
    for source in (long, many, pack(tmp_path / "c.tgz", {"a": bytes(2**24)})):
        with pytest.raises(InputError, match="damaged"):
            prepare(source)


def test_entities_are_not_expanded(image):
    body = image.with_suffix(".xml").read_text().partition("?>")[2].replace("WFV4", "&a;")
    with pytest.raises(InputError, match="DOCTYPE"):
        read_metadata(f'<!DOCTYPE ProductMetaData [<!ENTITY a "WFV4">]>{body}', "a.xml")


def test_the_inflated_copy_is_removed_and_a_lack_of_room_is_no_damage(
    tmp_path, image, prepare, monkeypatch
):
    packed, scratch = pack(tmp_path / "a.tar.gz", members_of(image)), tmp_path / "临时, 1"
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    with pytest.raises(WriteError, match=r"a temporary copy of a\.tar\.gz"):
        prepare(packed)
    scratch.mkdir()
    assert np.array_equal(prepare(packed), prepare(image))
    packed.write_bytes(packed.read_bytes()[:-9])
    with pytest.raises(InputError, match="truncated"):
        prepare(packed)
    assert not list(scratch.iterdir())


def test_real_metadata_carries_no_gains_and_its_gain_mode_is_not_taken_for_them(data):
    files = list((data / "gf1/products").rglob("*.xml"))
    assert len(files) == 5
    for file in files:
        text = edited(file.read_text(), SatelliteID="GF1", SensorID="WFV3")
        assert "<GainMode>" in text and not read_metadata(text, file.name).gains
        own = text.replace("<GainMode>", "<AbsCeof>0.1374,0.1784,0.1723,0.1894</AbsCeof><GainMode>")
        found = calibration("WFV3", 2025, delivered=read_metadata(own, file.name).gains)
        assert list(found.gains) == [0.1374, 0.1784, 0.1723, 0.1894] and not found.offsets.any()


def mutated(content, rng):
    content = bytearray(content)
    for _ in range(rng.integers(1, 4)):
        at, words = (
            rng.integers(len(content)),
            [b"", b"-", b"9", b"0", b"E+9", b"nan", b"<", b";", b"\xff", b"\0"],
        )
        content[at : at + rng.choice([0, 1, 1, 1, 30])] = words[rng.integers(len(words))]
    return bytes(content)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("part", ["xml", "rpb", "tar", "gz"])
def test_fuzzed_products_work_or_get_a_plain_error(tmp_path, data, image, prepare, part):
    rng, worked = np.random.default_rng(0), 0
    xml, rpb = real_part(data, 500, 500, (60, 80))
    image = write_product(tmp_path / "real", "a", stored(image), xml, rpb)
    mode = {"tar": "w", "gz": "w:gz"}.get(part)
    file = (
        pack(tmp_path / "a.tar.gz", members_of(image), mode)
        if mode
        else image.with_suffix(f".{part}")
    )
    whole, expected = file.read_bytes(), prepare(file)
    names, head = files_in(tmp_path).keys(), 5000 if part == "tar" else len(whole)
    for _ in range(ROUNDS):
        file.write_bytes(mutated(whole[:head], rng) + whole[head:])
        with suppress(InputError):
            found = prepare(file)
            worked += 1
            assert part != "gz" or np.array_equal(found, expected)
    assert worked < ROUNDS and files_in(tmp_path).keys() == names
