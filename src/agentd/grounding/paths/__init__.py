"""The ways of turning a description into a point. The arbiter chooses among them."""
