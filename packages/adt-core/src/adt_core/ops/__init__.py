"""One module per ADT domain: models, request builders and decoders. Pure."""
