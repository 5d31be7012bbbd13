"""Model-written questions: `plan` picks entities, `write` asks the model, `vet` filters, `attach` stores."""
