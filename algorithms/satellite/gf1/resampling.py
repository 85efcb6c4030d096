"""The hot loop: for each map cell, its height, its place in the image, its counts, its value."""

import numpy as np

from ...compiled import kernel

_ONE, _HALF = np.float32(1), np.float32(0.5)
# NaN marks a gap in the DEM, so it must survive the compiler.
_FAST = {"contract", "reassoc", "arcp", "nsz"}


@kernel(fastmath=_FAST)
def resample(
    counts: np.ndarray,
    nodes: np.ndarray,
    radiometry: np.ndarray,
    dem: np.ndarray,
    top: int,
    left: int,
    step: int,
    nearest: bool,
    nodata: int,
    out: np.ndarray,
) -> tuple[int, int]:
    """Fill a tile (4 x rows x columns). Returns how many cells have a value, and how many a gap.

    `counts` is rows x columns x 4. The tile starts `top` and `left` cells after the first of the
    `nodes`, which lie `step` apart and hold nine numbers: the image's column and row, each as a
    quadratic in height; the DEM's column and row; and the height for a gap in it. Between four
    nodes, `radiometry` holds a, b and s as quadratics, for y = a x count + b and y / (1 + s x y).
    """
    start, slope = np.empty(9), np.empty(9)
    height, gap = np.empty(step, np.float32), np.empty(step, np.bool_)
    column, row = np.empty(step), np.empty(step)
    seen = np.empty((4, step), np.float32)
    filled = gaps = 0
    for y in range(out.shape[1]):
        i, down = (top + y) // step, (top + y) % step / step
        for j in range(nodes.shape[1] - 1):
            first, last = max(j * step - left, 0), min((j + 1) * step - left, out.shape[2])
            size = last - first
            for k in range(9):
                west = nodes[i, j, k] + down * (nodes[i + 1, j, k] - nodes[i, j, k])
                east = nodes[i, j + 1, k] + down * (nodes[i + 1, j + 1, k] - nodes[i, j + 1, k])
                slope[k] = (east - west) / step
                start[k] = west + slope[k] * (first + left - j * step)
            _heights(dem, start, slope, size, height, gap)
            _along(start, slope, 0, height, size, column)
            _along(start, slope, 3, height, size, row)
            _counts(counts, column, row, size, nearest, seen)
            for x in range(size):
                filled += seen[0, x] > 0
                gaps += (seen[0, x] > 0) & gap[x]
            for band in range(4):
                _values(
                    seen[band], height, radiometry[i, j, band], nodata, out[band, y, first:last]
                )
    return filled, gaps


@kernel(fastmath=_FAST, inline="always")
def _heights(
    dem: np.ndarray,
    start: np.ndarray,
    slope: np.ndarray,
    size: int,
    out: np.ndarray,
    gap: np.ndarray,
) -> None:
    rows, columns = dem.shape
    u0, du, v0, dv = start[6], slope[6], start[7], slope[7]
    for x in range(size):
        u, v, height = u0 + du * x, v0 + dv * x, np.nan
        if (u >= 0) & (v >= 0) & (u < columns - 1) & (v < rows - 1):
            c, r = np.uint32(u), np.uint32(v)
            c1, r1 = np.uint32(c + 1), np.uint32(r + 1)
            upper = dem[r, c] + (u - c) * (dem[r, c1] - dem[r, c])
            lower = dem[r1, c] + (u - c) * (dem[r1, c1] - dem[r1, c])
            height = upper + (v - r) * (lower - upper)
        if np.isnan(height) and -0.5 < u < columns - 0.5 and -0.5 < v < rows - 0.5:
            height = dem[int(v + 0.5), int(u + 0.5)]
        gap[x] = np.isnan(height)
        out[x] = start[8] + slope[8] * x if gap[x] else height


@kernel(fastmath=_FAST, inline="always")
def _along(
    start: np.ndarray, slope: np.ndarray, k: int, height: np.ndarray, size: int, out: np.ndarray
) -> None:
    a, b, c, da, db, dc = start[k], start[k + 1], start[k + 2], slope[k], slope[k + 1], slope[k + 2]
    for x in range(size):
        out[x] = a + da * x + height[x] * (b + db * x + height[x] * (c + dc * x))


@kernel(fastmath=_FAST, inline="always")
def _counts(
    counts: np.ndarray,
    column: np.ndarray,
    row: np.ndarray,
    size: int,
    nearest: bool,
    out: np.ndarray,
) -> None:
    """Bilinear among the valid neighbours; 0 where the nearest pixel has no data."""
    rows, columns = counts.shape[:2]
    for x in range(size):
        u, v = column[x], row[x]
        if not nearest and (u >= 0) & (v >= 0) & (u < columns - 1) & (v < rows - 1):
            c, r = np.uint32(u), np.uint32(v)
            c1, r1 = np.uint32(c + 1), np.uint32(r + 1)
            across, down, least = np.float32(u - c), np.float32(v - r), _ONE
            for band in range(4):
                nw, ne = np.float32(counts[r, c, band]), np.float32(counts[r, c1, band])
                sw, se = np.float32(counts[r1, c, band]), np.float32(counts[r1, c1, band])
                least *= (nw * ne) * (sw * se) > 0
                upper = nw + across * (ne - nw)
                out[band, x] = upper + down * (sw + across * (se - sw) - upper)
            if least:
                continue
        for band in range(4):
            out[band, x] = 0
        if not (-0.5 <= u < columns - 0.5 and -0.5 <= v < rows - 0.5):
            continue
        if nearest:
            u, v = np.floor(u + 0.5), np.floor(v + 0.5)
        total = 0.0
        for near_row in range(max(int(np.floor(v)), 0), min(int(np.ceil(v)) + 1, rows)):
            for near in range(max(int(np.floor(u)), 0), min(int(np.ceil(u)) + 1, columns)):
                if _has_data(counts, near_row, near):
                    weight = (1 - abs(u - near)) * (1 - abs(v - near_row))
                    total += weight
                    for band in range(4):
                        out[band, x] += weight * counts[near_row, near, band]
        share = 1 / total if _has_data(counts, int(v + 0.5), int(u + 0.5)) else 0
        for band in range(4):
            out[band, x] *= share


@kernel(inline="always")
def _has_data(counts: np.ndarray, r: int, c: int) -> bool:
    return bool(min(counts[r, c, 0], counts[r, c, 1], counts[r, c, 2], counts[r, c, 3]) > 0)


@kernel(fastmath=_FAST, inline="always")
def _values(
    seen: np.ndarray, height: np.ndarray, terms: np.ndarray, nodata: int, out: np.ndarray
) -> None:
    a0, a1, a2 = terms[0, 0], terms[0, 1], terms[0, 2]
    b0, b1, b2 = terms[1, 0], terms[1, 1], terms[1, 2]
    s0, s1, s2 = terms[2, 0], terms[2, 1], terms[2, 2]
    for x in range(len(out)):
        h = height[x]
        y = (a0 + h * (a1 + h * a2)) * seen[x] + b0 + h * (b1 + h * b2)
        value = y / max(_ONE + (s0 + h * (s1 + h * s2)) * y, _HALF)
        value = min(max(value, np.float32(-9000)), np.float32(32767))
        out[x] = np.int32(np.rint(value) if seen[x] > 0 else np.float32(nodata))
