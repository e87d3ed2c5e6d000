"""An organisation's set-up as YAML: written out, and applied through the same actions as the pages use."""
