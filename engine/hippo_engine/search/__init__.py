"""Keyword and vector search over any number of stores, in one ranking."""

from hippo_engine.search.fusion import Match, search
from hippo_engine.search.index import SearchIndex, Source

__all__ = ["Match", "SearchIndex", "Source", "search"]
