//! Typed records, field paths, expression evaluation and data formats.
