"""Columns of labels, in which one label may be spelled in several ways."""

import logging
from dataclasses import replace

import numpy as np

from rulemine.data.cells import Cells, recode
from rulemine.data.schema import ColumnSpec, Kind
from rulemine.data.spelling import GAP_WORDS
from rulemine.data.table import Column, Mask

log = logging.getLogger(__name__)

_SHORT_WORDS = {"y", "n", "m", "f", "t", "no", "ok", "ja", "si"}


def gap_words(cells: Cells, spec: ColumnSpec) -> Mask:
    """The distinct cells such as `NA`, unless they are declared as labels."""
    declared = [label for label in (*spec.labels, *spec.order) if label.lower() in GAP_WORDS]
    return cells.gap_words & ~cells.among(declared) if declared else cells.gap_words


def label_column(cells: Cells, spec: ColumnSpec) -> Column:
    """Each label takes its most frequent spelling. Labels are sorted, unless they have a declared order."""
    spellings: list[str] = cells.distinct.to_pylist()
    keys = [spec.key(spelling) for spelling in spellings]
    usual = dict(zip(keys, spellings, strict=True))
    if len(usual) < len(keys):
        for _, spelling, key in sorted(zip(cells.counts, spellings, keys, strict=True)):
            usual[key] = spelling
        is_variant = np.array([usual[key] != spelling for key, spelling in zip(keys, spellings, strict=True)])
        _report_variants(cells, spec, is_variant, usual)
    in_order = list(map(spec.key, spec.order)) if spec.kind is Kind.ORDERED else sorted(usual)
    labels = spec.order if spec.kind is Kind.ORDERED else tuple(usual[key] for key in in_order)
    code_of = {key: code for code, key in enumerate(in_order)}
    codes = np.array([code_of.get(key, -1) for key in keys], np.int64)
    if (codes < 0).any():
        raise cells.error(codes < 0, "is not in its declared order.", "Correct it, or add it to the order.")
    return Column(cells.name, replace(spec, kind=spec.kind or Kind.NOMINAL), recode(cells.codes, codes), labels)


def _report_variants(cells: Cells, spec: ColumnSpec, is_variant: np.ndarray, usual: dict[str, str]) -> None:
    variant, _ = cells.first(is_variant)
    label = usual[spec.key(variant)]
    # In codes as short as the genotypes Aa and aa, the case may well be the meaning.
    are_codes = all(len(key) <= 2 and key.isascii() and key.isalpha() for key in usual)
    if spec.case is None and are_codes and not usual.keys() <= _SHORT_WORDS:
        fix = "Give --case fold if they are one label, or --case keep if they are two."
        raise cells.error(is_variant, f"differs from {label!r} only in letter case.", fix)
    log.info("Column %r: reading %r as %r; --case keep tells such labels apart.", cells.name, variant, label)
