//! A diff that shows no more than an export would, and still tells that a secret has changed.
//!
//! The model's diff hides what is in the places meant for secrets. A file may also have one in a script or a header,
//! or under a misspelt name.

use anyhow::{Context, Result};
use millrace_model::diff::{self, Diff, Line};
use millrace_model::secrets::{LEFT_OUT, is_indirect};
use millrace_model::{Catalog, Pipeline};

use super::sides::Side;

const SECRET: &str = "‹secret›";
const ANOTHER: &str = "‹another secret›";

pub fn between([old, new]: &[Side; 2], catalog: &Catalog) -> Result<Diff> {
    let [before, after] = millrace_server::without_stray_secrets([&old.document, &new.document], catalog);
    let scrubbed = |side: &Side, document: &Pipeline| {
        let document = millrace_import::without_credentials(document, catalog);
        Pipeline::from_value(document).with_context(|| format!("cannot take the secrets out of {}", side.title))
    };
    let safe = diff::between(&scrubbed(old, &before)?, &scrubbed(new, &after)?, catalog);
    // A hub keeps its secrets to itself, so there is no telling whether a file has the same.
    let are_comparable = old.is_on_hub == new.is_on_hub;
    let mut whole = if are_comparable { diff::between(&old.document, &new.document, catalog) } else { safe.clone() };
    for section in &mut whole.sections {
        let same = safe.sections.iter().find(|safe| safe.part == section.part);
        let mut safe_lines = same.map(|safe| safe.lines.clone()).unwrap_or_default();
        for line in &mut section.lines {
            let at = safe_lines.iter().position(|safe| safe.label == line.label);
            *line = match at.map(|at| safe_lines.remove(at)) {
                Some(safe) if !is_secret_on_one_side(&safe) => worded(safe),
                _ => hidden(line),
            };
        }
    }
    Ok(whole)
}

/// As is a parameter when the stage that reads it as a password has been removed.
fn is_secret_on_one_side(Line { old, new, .. }: &Line) -> bool {
    let (Some(old), Some(new)) = (old, new) else { return false };
    [(old, new), (new, old)].iter().any(|(one, other)| *one == LEFT_OUT && !other.is_empty() && !is_indirect(other))
}

fn worded(Line { label, old, new }: Line) -> Line {
    let [old, new] = [old, new].map(|side| side.map(|text| text.replace(LEFT_OUT, SECRET)));
    Line { label, old, new }
}

fn hidden(Line { label, old, new }: &Line) -> Line {
    let second = if old.is_some() { ANOTHER } else { SECRET };
    Line {
        label: label.clone(),
        old: old.as_ref().map(|_| SECRET.to_owned()),
        new: new.as_ref().map(|_| second.to_owned()),
    }
}
