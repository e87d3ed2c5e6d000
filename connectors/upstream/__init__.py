"""The wire. The only code that opens a connection; it knows no database."""
