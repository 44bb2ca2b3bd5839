-- An unsaved text that was written afresh stays so when it is resumed, and never takes on the draft's actions.
ALTER TABLE edits ADD COLUMN afresh INTEGER NOT NULL DEFAULT 0;
