"""The parts of the argument check. `connectors.broker.arguments` is its front."""
