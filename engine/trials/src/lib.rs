//! The trials that every connector is put through, for tests.
