"""Judges whether two texts repeat, contradict or echo each other. Pure, symmetric and deterministic."""

from hippo_engine.compare.judge import CANDIDATE_COSINE, Comparison, Relation, compare, fuller, same_lesson
from hippo_engine.compare.pattern import word_pattern

__all__ = ["CANDIDATE_COSINE", "Comparison", "Relation", "compare", "fuller", "same_lesson", "word_pattern"]
