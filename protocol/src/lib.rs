//! The types of the REST APIs and of the link between hub and engine.
