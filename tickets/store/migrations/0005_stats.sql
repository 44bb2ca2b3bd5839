-- The figures read only the events of their window, however long the journal is.
-- Time comes first in the index, so that no query for one ticket's events is lured away from events_by_ticket.
-- json_valid, because a damaged event is for `desk audit verify` to report, and must not make the table unusable.
CREATE INDEX events_by_time ON events (iif(json_valid(body), json_extract(body, '$.at'), NULL), kind)
    WHERE kind IN (
        'model_called', 'reviewed', 'checked', 'drafted', 'escalated', 'revision_requested', 'rerouted', 'sent', 'closed'
    );
-- SQLite uses that index only where a query repeats its words exactly, which this view does.
CREATE VIEW counted_events AS
    SELECT seq, ticket_id, kind, body, iif(json_valid(body), json_extract(body, '$.at'), NULL) AS at FROM events
    WHERE kind IN (
        'model_called', 'reviewed', 'checked', 'drafted', 'escalated', 'revision_requested', 'rerouted', 'sent', 'closed'
    );

CREATE INDEX tickets_by_arrival ON tickets (created_at);

-- How the number of tickets that wait for us moved in each quarter of an hour: every time zone's midnight starts one.
CREATE TABLE backlog_changes (
    at INTEGER PRIMARY KEY,
    change INTEGER NOT NULL
) STRICT;
CREATE TRIGGER backlog_opened AFTER INSERT ON tickets WHEN new.status NOT IN ('waiting', 'resolved', 'parked') BEGIN
    INSERT INTO backlog_changes VALUES (CAST(new.updated_at / 900 AS INTEGER) * 900, 1)
        ON CONFLICT DO UPDATE SET change = change + 1;
END;
CREATE TRIGGER backlog_moved AFTER UPDATE OF status ON tickets
WHEN (old.status IN ('waiting', 'resolved', 'parked')) != (new.status IN ('waiting', 'resolved', 'parked')) BEGIN
    INSERT INTO backlog_changes
        VALUES (CAST(new.updated_at / 900 AS INTEGER) * 900, iif(new.status IN ('waiting', 'resolved', 'parked'), -1, 1))
        ON CONFLICT DO UPDATE SET change = change + excluded.change;
END;
