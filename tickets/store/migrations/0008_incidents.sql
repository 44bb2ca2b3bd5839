-- The title that a person gave and the reply are shared content. A title in a customer's words is never stored.
CREATE TABLE incidents (
    id INTEGER PRIMARY KEY,
    state TEXT NOT NULL,
    title_id INTEGER,
    reply_id INTEGER
) STRICT;
CREATE INDEX incidents_by_state ON incidents (state);

-- A ticket is in one incident at most. The row of one that a person removed stays, so that it is not swept in again.
CREATE TABLE incident_tickets (
    ticket_id INTEGER PRIMARY KEY REFERENCES tickets,
    incident_id INTEGER NOT NULL REFERENCES incidents,
    message_id INTEGER NOT NULL,  -- the customer's last message when it joined
    is_removed INTEGER NOT NULL
) STRICT;
CREATE INDEX incident_tickets_by_incident ON incident_tickets (incident_id, is_removed);

-- What each ticket's first message is about. It is made from the customer's words, and is erased with them.
CREATE TABLE ticket_vectors (
    ticket_id INTEGER PRIMARY KEY REFERENCES tickets,
    created_at REAL NOT NULL,
    is_report INTEGER NOT NULL DEFAULT 0,  -- false for history, which only shows what is usual
    vector BLOB  -- NULL until the service has read the ticket
) STRICT;
CREATE INDEX ticket_vectors_by_date ON ticket_vectors (created_at) WHERE vector NOTNULL;
CREATE INDEX ticket_vectors_unread ON ticket_vectors (created_at) WHERE vector ISNULL;
