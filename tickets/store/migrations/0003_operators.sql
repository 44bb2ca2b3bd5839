-- What an operator has typed and not yet saved as a draft. It outlives a crash or a dropped connection.
CREATE TABLE edits (
    ticket_id INTEGER NOT NULL REFERENCES tickets,
    operator TEXT NOT NULL,
    text TEXT NOT NULL,
    seen_message INTEGER NOT NULL,
    PRIMARY KEY (ticket_id, operator)
) STRICT, WITHOUT ROWID;

-- For the search filters. The partial ones cost an import nothing.
CREATE INDEX tickets_by_reason ON tickets (reason) WHERE reason IS NOT NULL;
CREATE INDEX tickets_by_workers ON tickets (workers) WHERE workers != '[]';
CREATE INDEX tickets_by_tags ON tickets (tags) WHERE tags != '[]';
CREATE INDEX tickets_by_assignee ON tickets (assignee) WHERE assignee IS NOT NULL;
