"""Small stores in the first and the last schema of hippo-memory that the importer reads."""

import json
import sqlite3

NOW = "2026-03-10T09:00:00.000Z"
_V0_8 = {
    "memories": "id created last_retrieved retrieval_count strength half_life_days layer tags_json emotional_valence "
    "schema_fit source outcome_score conflicts_with_json pinned confidence content updated_at",
    "memory_conflicts": "id memory_a_id memory_b_id reason score status detected_at updated_at",
    "task_snapshots": "id task summary next_step status source created_at updated_at session_id",
    "session_events": "id session_id task event_type content source metadata_json created_at",
    "consolidation_runs": "id timestamp decayed merged removed",
}
_ADDED = {
    "memories": "outcome_positive outcome_negative parents_json source_session_id superseded_by extracted_from kind "
    "scope owner artifact_ref tenant_id origin_project",
    "task_snapshots": "tenant_id scope",
    "session_events": "tenant_id scope",
    "session_handoffs": "id session_id repo_root task_id summary next_action artifacts_json created_at tenant_id scope",
    "working_memory": "id scope session_id task_id importance content metadata_json created_at updated_at tenant_id",
    "decisions": "id memory_id decision_text context status superseded_by superseded_at closed_at created_at tenant_id",
    "rejected_values": "digest reason rejected_by rejected_at tenant_id",
    "incidents": "id incident_text",
}
_SCHEMAS = {4: _V0_8, 41: {table: f"{_V0_8.get(table, '')} {_ADDED.get(table, '')}" for table in _V0_8 | _ADDED}}
_DEFAULTS = {
    **dict.fromkeys(("created", "last_retrieved", "created_at", "detected_at", "updated_at"), NOW),
    **dict.fromkeys(("retrieval_count", "pinned", "outcome_positive", "outcome_negative"), 0),
    "strength": 1.0,
    "half_life_days": 7.0,
    "layer": "episodic",
    "tags_json": "[]",
    "emotional_valence": "neutral",
    "source": "cli",
    "confidence": "verified",
    "status": "active",
    "event_type": "note",
    "tenant_id": "default",
    "origin_project": "app",
}


class OldStore:
    """Until `close`, its rows are only in the write-ahead log, as they are while hippo-memory runs."""

    def __init__(self, folder, schema=41):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self._columns = {table: columns.split() for table, columns in _SCHEMAS[schema].items()}
        self._sql = sqlite3.connect(folder / "hippo.db", isolation_level=None)
        self._sql.executescript(f"PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; PRAGMA user_version = {schema}")
        for table, columns in self._columns.items():
            ending = ", PRIMARY KEY (digest)) WITHOUT ROWID" if table == "rejected_values" else ")"
            self._sql.execute(f"CREATE TABLE {table} ({', '.join(columns)}{ending}")

    def add(self, table, **given):
        row = {name: value for name, value in _DEFAULTS.items() if name in self._columns[table]} | given
        self._sql.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)

    def memory(self, id, content, tags=(), **given):
        self.add("memories", **{"id": id, "content": content, "tags_json": json.dumps(tags)} | given)

    def files(self):
        return {path.name: path.read_bytes() for path in self.folder.iterdir() if path.is_file()}

    def close(self):
        self._sql.close()
