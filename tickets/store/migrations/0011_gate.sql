-- Whether a sender is blocked is read from these events, so that erasing the sender leaves no list to clean.
CREATE INDEX events_about_spam ON events (ticket_id) WHERE kind IN ('marked_spam', 'not_spam');

-- Severity now tells more kinds apart: see Escalation.severity. It was 3 for self-harm, and 2 for any other category.
UPDATE tickets SET severity = iif(severity = 3, 9, 3) WHERE status IN ('escalated', 'snoozed', 'sending') AND severity >= 2;
