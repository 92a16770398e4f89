"""A minimal store around a search index, for the search tests."""

import runpy
import zlib
from datetime import UTC, datetime

import numpy as np
from sqlalchemy import Column, Integer, MetaData, Table, Text, delete, insert, inspect, true

from hippo_engine.database import SqliteDatabase, Time
from hippo_engine.embedding import DIMENSIONS
from hippo_engine.search import SearchIndex, Source, search
from hippo_node.store.store import MIGRATIONS

NEW_YEAR = datetime(2026, 1, 1, tzinfo=UTC)

documents = Table(
    "documents",
    MetaData(),
    Column("doc", Integer, primary_key=True),
    Column("content", Text),
    Column("created", Time),
    sqlite_autoincrement=True,
)


class ClusteredModel:
    """Quick vectors for tests of the index: texts are close when they start with the same word."""

    ready = True

    def __init__(self, name="clustered"):
        self.name = name
        self.embedded = []

    def embed(self, text):
        self.embedded.append(text)
        vector = self._noise(text.split()[0]) + self._noise(text) / 2
        return vector / np.linalg.norm(vector)

    def _noise(self, text):
        return np.random.default_rng(zlib.crc32(f"{self.name} {text}".encode())).standard_normal(DIMENSIONS, np.float32)


class Store:
    def __init__(self, folder, model, texts=(), first_file_at=0):
        scripts = folder / "migrations"
        scripts.mkdir(parents=True, exist_ok=True)
        (scripts / "0001_empty.py").write_text("revision, down_revision = '0001', None\ndef upgrade(): pass\n")
        self.folder, self.model = folder, model
        self.db = SqliteDatabase(folder / "store.db", scripts)
        self.index = SearchIndex(self.db, documents, model, first_file_at)
        with self.db.write() as connection:
            if not inspect(connection).has_table("documents"):
                documents.create(connection)
                for statement in runpy.run_path(MIGRATIONS / "0001_memories.py")["_SEARCH_TABLES"]:
                    connection.exec_driver_sql(statement)
        self.add(texts)

    def add(self, texts, created=NEW_YEAR, embed=True):
        with self.db.write() as connection:
            rows = [{"content": text, "created": created} for text in texts]
            docs = [connection.execute(insert(documents), row).lastrowid for row in rows]
            self.index.add(connection, list(zip(docs, texts, strict=True)))
        if embed:
            self.index.catch_up(len(docs))
        return docs

    def remove(self, docs):
        with self.db.write() as connection:
            connection.execute(delete(documents).where(documents.c.doc.in_(docs)))
            self.index.remove(connection, docs)
            self.db.request_scrub()

    def search(self, query, limit=10, where=None, sequential=True):
        with self.db.read() as connection:
            source = Source(self.index, connection, true() if where is None else where, sequential)
            return search(query, self.model, [source], limit)

    def find(self, query, **options):
        return [match.doc for match in self.search(query, **options)]

    def neighbours(self, text, min_cosine=0.5, limit=10, where=None):
        with self.db.read() as connection:
            vector = self.model.embed(text)
            return self.index.neighbours(connection, vector, min_cosine=min_cosine, limit=limit, where=where)
