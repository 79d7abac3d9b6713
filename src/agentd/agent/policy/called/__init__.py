"""The Policy that does what another program calls for."""
