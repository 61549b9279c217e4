//! An engine process: its HTTP API, its link to the hub and its local store.
