"""Which settings a conclusion depends on."""
