//! Editing an open document as YAML.

mod colours;
mod placing;

use std::collections::HashSet;
use std::ops::Range;

pub use colours::coloured_lines;

use crate::merge::Merge;
use crate::{Catalog, Outline, Pipeline, Stage, TextError};

/// The whole text is read again after each pause in typing.
pub const MAX_BYTES: usize = 8 << 20;

/// Why a text cannot become the document.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Refusal {
    /// From 1.
    pub line: usize,
    pub cause: String,
}

/// The document that the text describes, provided that it can take the place of `open`.
pub fn read(text: &str, open: &Pipeline) -> Result<Pipeline, Refusal> {
    if text.len() > MAX_BYTES {
        return Err(Refusal { line: 1, cause: format!("the text is longer than {} MiB", MAX_BYTES >> 20) });
    }
    let refusal = |place: &str, cause: String| Refusal { line: line_of(text, place), cause };
    let written = Pipeline::from_text(text).map_err(|error| {
        let TextError { line, message, .. } = error.placed_in(text);
        Refusal { line, cause: message }
    })?;
    let noun = open.kind.noun();
    if written.kind != open.kind {
        return Err(refusal("kind", format!("this is a {noun}, and its `kind` cannot be changed")));
    }
    if written.engine != open.engine {
        let engine = open.engine.label();
        return Err(refusal("engine", format!("this {noun} is for {engine}, and its `engine` cannot be changed")));
    }
    // Publishing would put the version's own stages back.
    let alters_a_version = |stage: &Stage| {
        let Some(copy) = stage.fragment.as_ref().filter(|copy| copy.source.is_some()) else { return false };
        let mut known = open.stages.iter().filter_map(|stage| stage.fragment.as_ref());
        known.find(|known| known.source == copy.source).is_some_and(|known| known.document != copy.document)
    };
    if let Some(at) = written.stages.iter().position(alters_a_version) {
        let cause = "this is a published version of a fragment; edit the fragment, and update this use of it";
        return Err(refusal(&format!("stages[{at}].fragment.document"), cause.to_owned()));
    }
    // Everything else finds a stage by its id.
    let mut ids = HashSet::new();
    match written.stages.iter().position(|stage| !ids.insert(&stage.id)) {
        Some(at) => {
            let cause = format!("two stages have the id `{}`; give this one another", written.stages[at].id);
            Err(refusal(&format!("stages[{at}].id"), cause))
        }
        None => Ok(written),
    }
}

/// The line, from 1, of a place such as `stages[2].inputs`, or else of the nearest one around it.
pub fn line_of(text: &str, place: &str) -> usize {
    Outline::of(text).nearest(place).key.line
}

/// `open`, with the changes that turned `earlier` into `written`. What has changed in `open` since the text said
/// `earlier` stays, and each stage has a position.
pub fn apply(open: &Pipeline, earlier: &Pipeline, written: &Pipeline, catalog: &Catalog) -> Pipeline {
    let mut applied = Merge { base: earlier, mine: written, theirs: open, catalog }.document(&[]);
    placing::place_stages(&mut applied, open);
    applied
}

/// The least of `old` to replace so that it reads `new`, and what to put there.
pub fn difference<'a>(old: &str, new: &'a str) -> (Range<usize>, &'a str) {
    fn shared(pairs: impl Iterator<Item = (char, char)>) -> usize {
        pairs.take_while(|(old, new)| old == new).map(|(same, _)| same.len_utf8()).sum()
    }
    let start = shared(old.chars().zip(new.chars()));
    let end = shared(old[start..].chars().rev().zip(new[start..].chars().rev()));
    (start..old.len() - end, &new[start..new.len() - end])
}
