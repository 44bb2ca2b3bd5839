-- The inbox that a ticket's replies leave from. The index is partial, so a desk with one inbox pays nothing for it.
ALTER TABLE tickets ADD COLUMN inbox TEXT NOT NULL DEFAULT 'default';
CREATE INDEX tickets_by_inbox ON tickets (inbox) WHERE inbox != 'default';
