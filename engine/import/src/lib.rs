//! Translates StreamSets exports into pipeline documents.
