//! The views of the browser application.
