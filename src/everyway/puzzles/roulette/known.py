"""Counts from elsewhere, by ring. They are only ever compared with computed ones."""

from everyway.core.protocol.evidence import Known

_OEIS = {2: 1, 4: 2, 6: 4, 8: 24, 10: 288, 12: 3_856, 14: 89_328, 16: 2_755_968, 18: 103_653_120}
_OURS = {22: 298_557_044_000, 24: 21_224_961_132_544, 26: 1_783_067_093_462_496}
_METHODS = {22: "by halves, and by signs", 24: "by cosets, by halves and by signs", 26: "by halves, and by signs"}
_SEVERAL = "this project only: {}; OEIS A141599, last seen as of November 2025, ends at ring 18"
_ONCE = "this project only: two programs that both count by cosets; no second method has counted it"
_RING_20 = "a search by another program in 2019, at github.com/QuinnArthurBaker/Constructive-Ordering-Finder"

SOLUTIONS = {
    **{ring: Known(value, "OEIS A141599") for ring, value in _OEIS.items()},
    20: Known(5_074_931_072, _RING_20),
    **{ring: Known(value, _SEVERAL.format(_METHODS[ring]), "second method") for ring, value in _OURS.items()},
    28: Known(175_382_835_023_862_528, _ONCE, "earlier run"),
}
_ONLY_BY = {28: "cosets"}
"""The rings that just one method has counted."""
CLASSES = {2: 1, 4: 1, 6: 1, 8: 2, 10: 22, 12: 267, 14: 3_746, 16: 86_240, 18: 4_320_489, 20: 158_606_672}
_UNDER_I = {2: 1, 4: 1, 6: 2, 8: 12, 10: 144, 12: 1_928, 14: 44_664, 16: 1_377_984, 18: 51_826_560}
_UNDER_IMR = {2: 1, 4: 1, 6: 2, 8: 4, 10: 42, 12: 504, 14: 7_492, 16: 172_480, 18: 8_639_632}
_FIXED = {
    "R": {10: 48, 12: 176, 14: 576, 16: 3_712, 18: 22_464},
    "IQ": {10: 16, 12: 120, 14: 0, 16: 0, 18: 16_152},
}
_FIXED_BY_C = {
    "R": {20: 194_176, 22: 1_317_120, 24: 10_424_832, 26: 106_034_688, 28: 1_119_773_184},
    "IQ": {20: 117_344, 22: 0, 24: 0, 26: 66_320_736, 28: 682_568_064},
    "IM9RQ": {20: 170_912},
    "M15RQ": {28: 863_443_008},
}
"""What benchmarks/baselines/roulette_fixed.c prints."""


def of_ring(ring: int, method: str | None = None) -> dict[str, Known]:
    if ring % 2:
        return {"solutions": Known(0, "an odd ring's holes add up to whole turns", "second method")}
    known = {"solutions": SOLUTIONS[ring]} if ring in SOLUTIONS else {}
    if (only := _ONLY_BY.get(ring, method)) != method:
        known["solutions"] = Known(SOLUTIONS[ring].value, f"this project only: by {only}", "second method")
    if ring in CLASSES:
        known["classes"] = Known(
            CLASSES[ring], "this project only: by listing, and by Burnside's lemma", "second method"
        )
    if ring in _UNDER_IMR:
        known["classes_under_IMR"] = Known(_UNDER_IMR[ring], "OEIS A364237")
    if ring in _UNDER_I:
        known["classes_under_I"] = Known(_UNDER_I[ring], "OEIS A067601")
    for symmetry in _FIXED_BY_C:
        known |= {f"fixed_by_{symmetry}": one for one in fixed_by(ring, symmetry).values()}
    return known


def fixed_by(ring: int, symmetry: str) -> dict[str, Known]:
    for table, source in ((_FIXED, "the full listing"), (_FIXED_BY_C, "a plain C search for fixed games")):
        if ring in table.get(symmetry, {}):
            return {"solutions": Known(table[symmetry][ring], f"this project only: {source}", "second method")}
    return {}
