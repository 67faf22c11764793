"""Why a candidate has no p-value. Files keep these numbers, so each keeps its meaning."""

from enum import IntEnum


class Reason(IntEnum):
    NONE = 0
    EMPTY = 1
    CONSTANT = 2
    INFINITE = 3
    TOO_FEW = 4
    DETERMINED = 5
    UNREADABLE = 6
    MANY_LEVELS = 7
    CANNOT_CURVE = 8
    FACTOR = 9
    CODED = 10
    RESPONSE = 11
    LIKELY_CODE = 12
    NO_SEX = 13
    UNREPLICATED = 14
    RARE = 15
    COMMON = 16
    INCOMPLETE = 17
    MANY_ALLELES = 18
    NO_MEMBERS = 19


NOTES = {
    Reason.NONE: "",
    Reason.EMPTY: "no values",
    Reason.CONSTANT: "constant",
    Reason.INFINITE: "infinite values",
    Reason.TOO_FEW: "too few rows",
    Reason.DETERMINED: "determined by the covariates",
    Reason.UNREADABLE: "neither numbers nor levels",
    Reason.MANY_LEVELS: "too many levels",
    Reason.CANNOT_CURVE: "only two values",
    Reason.FACTOR: "a factor, tested for association only",
    Reason.CODED: "a negative code among counts of alleles",
    Reason.RESPONSE: "the response",
    Reason.LIKELY_CODE: "a likely code for missing values",
    Reason.NO_SEX: "on X or Y, and no sex is known",
    Reason.UNREPLICATED: "each level in one cluster",
    Reason.RARE: "too rare",
    Reason.COMMON: "too common",
    Reason.INCOMPLETE: "too often missing",
    Reason.MANY_ALLELES: "more than two alleles",
    Reason.NO_MEMBERS: "no member to test",
}
