"""Why? and Who can reach this?: the gate's answers to calls that nobody makes."""
