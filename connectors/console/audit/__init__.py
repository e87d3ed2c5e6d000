"""Reading and keeping the record, for the API, the pages, the command and the sweeps alike."""
