"""Questions across an entity's notes: `plan` picks, `dossier` and `write` ask, `vet` filters, `attach` stores."""
