//! Finds where markup ends in bytes that are not yet decoded, so that one bad record need not end the reading.

use memchr::{memchr, memmem};
use quick_xml::parser::{ElementParser, Parser};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Markup {
    Start,
    Empty,
    End,
    Characters,
    /// A declaration, a comment, an instruction or a document type.
    Other,
}

/// The markup at the `<` that starts the text, and its length, if it ends within the text.
pub(super) fn markup(text: &[u8]) -> Option<(Markup, usize)> {
    match text {
        _ if text.starts_with(b"<!--") => Some((Markup::Other, past(text, 4, b"-->")?)),
        _ if text.starts_with(b"<![CDATA[") => Some((Markup::Characters, past(text, 9, b"]]>")?)),
        [_, b'!', ..] => Some((Markup::Other, document_type(text)?)),
        [_, b'?', ..] => Some((Markup::Other, past(text, 2, b"?>")?)),
        [_, b'/', ..] => Some((Markup::End, past(text, 2, b">")?)),
        _ => {
            let end = ElementParser::default().feed(text)?;
            Some((if text[..end].ends_with(b"/") { Markup::Empty } else { Markup::Start }, end + 1))
        }
    }
}

/// The length of the element that starts the text, if it ends within it.
pub(super) fn element(text: &[u8]) -> Option<usize> {
    let (mut at, mut depth) = (0, 0_usize);
    loop {
        at += memchr(b'<', &text[at..])?;
        let (kind, length) = markup(&text[at..])?;
        at += length;
        depth = (depth + usize::from(kind == Markup::Start)).saturating_sub(usize::from(kind == Markup::End));
        if depth == 0 {
            return Some(at);
        }
    }
}

fn past(text: &[u8], from: usize, end: &[u8]) -> Option<usize> {
    memmem::find(&text[from..], end).map(|at| from + at + end.len())
}

fn document_type(text: &[u8]) -> Option<usize> {
    let (mut at, mut is_in_subset) = (2, false);
    loop {
        at = match *text.get(at)? {
            b'>' if !is_in_subset => return Some(at + 1),
            quote @ (b'"' | b'\'') => past(text, at + 1, &[quote])?,
            b'<' if text[at..].starts_with(b"<!--") => past(text, at + 4, b"-->")?,
            byte => {
                is_in_subset = byte == b'[' || (is_in_subset && byte != b']');
                at + 1
            }
        };
    }
}
