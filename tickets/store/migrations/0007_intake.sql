-- Search also goes by the characters of unspaced scripts, by names without accents, and by who was copied in.
INSERT INTO message_words (message_words) VALUES ('delete-all');
INSERT INTO message_words (rowid, words)
    SELECT messages.id, words_of_mail(data) FROM messages JOIN content ON content.id = content_id
    WHERE json_valid(CAST(data AS TEXT)) ORDER BY messages.id;

-- These messages were fingerprinted by text that the reader now lays out otherwise.
INSERT INTO meta (key, value) SELECT 'last_message_of_format_5', coalesce(max(id), 0) FROM messages;

-- Intake asks for each mail whether its ticket was erased, however many events that ticket has.
CREATE INDEX erasures_by_ticket ON events (ticket_id, kind) WHERE kind = 'erased';

-- When the folder was first connected. For one that already is, the day of the desk's making is the safe guess.
ALTER TABLE mailboxes ADD COLUMN connected_at REAL NOT NULL DEFAULT 0;
UPDATE mailboxes SET connected_at = coalesce((SELECT strftime('%s', min(applied_at)) FROM _sqlite_migrations), 0);
