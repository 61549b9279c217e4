//! Saying where in a pipeline's file a fault is.

use std::path::Path;

use anyhow::anyhow;
use millrace_import::{OpenError, decode};
use millrace_model::{DocumentError, Issue, Outline, Pipeline, Spot, Verdict, codes};
use serde_json::{Value, json};

use crate::output;

/// Why a file does not open: as `path:line:column: message` if a line is at fault.
pub fn open_error(path: &Path, bytes: &[u8], error: OpenError) -> anyhow::Error {
    match (&error, decode(bytes)) {
        (OpenError::Document(fault), Ok(text)) => anyhow!(fault.placed_in(&text).in_file(path)),
        (OpenError::Json(_), Ok(text)) if let Err(fault @ DocumentError::Malformed(_)) = Pipeline::from_text(&text) => {
            anyhow!(fault.in_file(path))
        }
        _ => anyhow::Error::from(error).context(format!("cannot open {}", path.display())),
    }
}

/// A verdict on a pipeline, with the text that it was written as. An export has none that its author would know.
pub struct Placed<'a> {
    path: &'a Path,
    verdict: &'a Verdict,
    written: Option<(Pipeline, Outline)>,
}

impl<'a> Placed<'a> {
    pub fn new(path: &'a Path, verdict: &'a Verdict) -> Self {
        let read = || {
            let bytes = super::read_file(path).ok()?;
            let text = decode(&bytes).ok()?;
            Some((Pipeline::from_text(&text).ok()?, Outline::of(&text)))
        };
        // A pipe cannot be read again.
        let is_worth_reading = *verdict != Verdict::default() && path.is_file();
        Self { path, verdict, written: is_worth_reading.then(read).flatten() }
    }

    /// As [`output::findings`].
    pub fn findings(&self) -> String {
        output::placed_findings(self.verdict, |issue| match self.spot(issue) {
            Some(Spot { line, column }) => format!("{}:{line}:{column}: ", self.path.display()),
            None => String::new(),
        })
    }

    pub fn as_json(&self, name: &str) -> Value {
        let placed = |issue: &Issue| {
            let mut described = json!(issue);
            if let Some(Spot { line, column }) = self.spot(issue) {
                (described["line"], described["column"]) = (json!(line), json!(column));
            }
            described
        };
        json!({
            "name": name,
            "unsupported": self.verdict.unsupported_features(),
            "issues": self.verdict.issues.iter().map(placed).collect::<Value>(),
            "warnings": self.verdict.warnings.iter().map(placed).collect::<Value>(),
        })
    }

    fn spot(&self, issue: &Issue) -> Option<Spot> {
        let (pipeline, outline) = self.written.as_ref()?;
        let entry = outline.nearest(&place_of(issue, pipeline, outline));
        Some(if issue.code == codes::UNKNOWN_SETTING { entry.key } else { entry.value })
    }
}

/// Such as `stages[0].settings.pattern`.
pub fn place_of(issue: &Issue, pipeline: &Pipeline, outline: &Outline) -> String {
    // A stage of a box may go by the id that it has in a run.
    let issue = &pipeline.file_issue(issue.clone());
    let field = issue.field.as_deref().unwrap_or_default();
    place(issue, "", pipeline, issue.stage.as_deref(), field, outline).trim_start_matches('.').to_owned()
}

/// The place in the text of a stage's field, in the document that is written at `root`.
fn place(issue: &Issue, root: &str, pipeline: &Pipeline, id: Option<&str>, field: &str, outline: &Outline) -> String {
    // Of two stages with one id, the second is at fault.
    let at = pipeline.stages.iter().rposition(|stage| Some(stage.id.as_str()) == id);
    let (holder, stage) = match at {
        Some(at) => (format!("{root}.stages[{at}]"), Some(&pipeline.stages[at])),
        None if id.is_some() => (format!("{root}.test_origin"), pipeline.test_origin.as_ref()),
        None => (root.to_owned(), None),
    };
    if let Some(used) = stage.and_then(|stage| stage.fragment.as_ref())
        && let Some(inner) = field.strip_prefix("fragment.")
    {
        let (first, rest) = inner.split_once('.').unwrap_or((inner, ""));
        let (id, field) = if used.document.stage(first).is_some() { (Some(first), rest) } else { (None, inner) };
        return place(issue, &format!("{holder}.fragment.document"), &used.document, id, field, outline);
    }
    let inputs = stage.filter(|_| field == "inputs").map_or(&[][..], |stage| &stage.inputs);
    let named = issue.message.split('`').nth(1);
    if let Some(at) = inputs.iter().rposition(|port| Some(port.to_string().as_str()) == named) {
        return format!("{holder}.inputs[{at}]");
    }
    let key = field.split(['.', '[']).next().unwrap_or_default();
    let is_written = |place: String| outline.find(&place).is_some();
    let is_setting = is_written(format!("{holder}.settings.{key}")) || !is_written(format!("{holder}.{key}"));
    match field {
        "" => holder,
        "inputs" => format!("{holder}.inputs"),
        _ if is_setting => format!("{holder}.settings.{field}"),
        _ => format!("{holder}.{field}"),
    }
}
