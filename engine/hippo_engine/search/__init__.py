"""Keyword and vector search over any number of stores, in one ranking. docs/search.md explains how."""

from hippo_engine.search.fusion import Match, search
from hippo_engine.search.index import SearchIndex, Source

__all__ = ["Match", "SearchIndex", "Source", "search"]
