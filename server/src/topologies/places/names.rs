//! Whether two names, either of which may stand for many, can be the same.

use millrace_model::{ANY, PlaceName};
use regex_automata::meta::Regex;

const MAX_REGEX_BYTES: usize = 256 * 1024;

pub enum Pattern {
    Plain(String),
    Glob(String),
    /// None if it uses what only Java's expressions have. It then fits nothing.
    Regex(Option<Regex>),
}

impl Pattern {
    pub fn new(name: PlaceName) -> Self {
        match name {
            PlaceName::Text(text) if text.contains(ANY) => Self::Glob(text),
            PlaceName::Text(text) => Self::Plain(text),
            PlaceName::Regex(regex) => {
                let config = Regex::config().nfa_size_limit(Some(MAX_REGEX_BYTES));
                Self::Regex(Regex::builder().configure(config).build(&format!("^(?:{regex})$")).ok())
            }
        }
    }

    /// Whether some name fits both. A regular expression is tried with a word and with a number for each wildcard.
    pub fn meets(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Plain(own), Self::Plain(other)) => own == other,
            (Self::Plain(own) | Self::Glob(own), Self::Plain(other) | Self::Glob(other)) => globs_meet(own, other),
            (Self::Regex(Some(regex)), Self::Plain(name)) => regex.is_match(name),
            (Self::Regex(Some(regex)), Self::Glob(glob)) => {
                glob == ANY || ["a", "1"].iter().any(|sample| regex.is_match(&glob.replace(ANY, sample)))
            }
            _ => false,
        }
    }

    /// Whether it is plain that every name which fits the other fits this too.
    pub fn covers(&self, other: &Self) -> bool {
        matches!(self, Self::Glob(glob) if glob == ANY) || matches!(other, Self::Plain(_)) && self.meets(other)
    }
}

pub fn globs_meet(a: &str, b: &str) -> bool {
    match (ends_of(a), ends_of(b)) {
        (None, None) => a == b,
        (Some(_), None) => fits(a, b),
        (None, Some(_)) => fits(b, a),
        // Whatever either has in its middle, the other's wildcard can take.
        (Some((head, tail)), Some((start, end))) => {
            (head.starts_with(start) || start.starts_with(head)) && (tail.ends_with(end) || end.ends_with(tail))
        }
    }
}

/// What stands before its first wildcard and after its last, if it has one.
fn ends_of(glob: &str) -> Option<(&str, &str)> {
    Some((glob.split_once(ANY)?.0, glob.rsplit_once(ANY)?.1))
}

fn fits(glob: &str, name: &str) -> bool {
    let mut pieces = glob.split(ANY);
    let (head, tail) = (pieces.next().unwrap_or_default(), pieces.last().unwrap_or_default());
    let middle = name.strip_prefix(head).and_then(|rest| rest.strip_suffix(tail));
    let mut inner = glob[head.len()..glob.len() - tail.len()].split(ANY);
    middle.and_then(|middle| inner.try_fold(middle, |rest, piece| Some(rest.split_once(piece)?.1))).is_some()
}
