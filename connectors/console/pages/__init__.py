"""The console's pages. `base`, `fields` and `pagination` are what each is built from."""
