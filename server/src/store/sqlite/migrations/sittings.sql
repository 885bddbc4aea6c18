-- Who else typed in this sitting, as a JSON list.
ALTER TABLE document_edits ADD COLUMN others TEXT NOT NULL DEFAULT '[]';
-- Where typing was cut here to keep what was about to be deleted: how many characters the next row deletes.
ALTER TABLE document_edits ADD COLUMN deleted_next INTEGER;
-- Of a write: its author's credential and name, and the version that it was made from.
ALTER TABLE document_edits ADD COLUMN writer TEXT;
ALTER TABLE document_edits ADD COLUMN base TEXT;
