"""Keyword and vector search over any number of stores, in one ranking. docs/search.md explains how."""

from hippo_engine.search.fusion import Match, search
from hippo_engine.search.index import SearchIndex, Source
from hippo_engine.search.tables import create_search_tables

__all__ = ["Match", "SearchIndex", "Source", "create_search_tables", "search"]
