"""A model's reading of each note: `sections` cuts notes up, `write` asks the model, `vet` filters, `attach` stores."""
