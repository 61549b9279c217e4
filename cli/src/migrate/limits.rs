//! Makes names, descriptions and labels fit a hub, which would refuse the whole folder for one that does not.

use millrace_model::Pipeline;
use millrace_server::{MAX_LABELS, MAX_NAME_CHARS, MAX_PROSE_CHARS};

/// Gives a remark for each thing that it changes.
pub fn fit(document: &mut Pipeline, labels: &mut Vec<String>) -> Vec<String> {
    let mut remarks = fit_texts(document, "Its");
    for used in document.stages.iter_mut().filter_map(|stage| stage.fragment.as_mut()) {
        remarks.extend(fit_texts(&mut used.document, "Its fragment's"));
    }
    let lines = labels.iter().map(|label| line(label, MAX_NAME_CHARS));
    let fitting: Vec<_> = lines.filter(|label| !label.is_empty()).take(MAX_LABELS).collect();
    if !fitting.iter().eq(labels.iter().map(|label| label.trim())) {
        remarks.push(format!(
            "Its labels were changed, as a hub takes {MAX_LABELS}, each one line of 1 to {MAX_NAME_CHARS} characters."
        ));
    }
    *labels = fitting;
    remarks
}

fn fit_texts(document: &mut Pipeline, whose: &str) -> Vec<String> {
    let mut remarks = Vec::new();
    let name = Some(line(&document.name, MAX_NAME_CHARS)).filter(|name| !name.is_empty());
    let name = name.unwrap_or_else(|| "Untitled".to_owned());
    if name != document.name.trim() {
        remarks.push(format!("{whose} name was changed, as a hub takes one line of 1 to {MAX_NAME_CHARS} characters."));
    }
    let description: String = document.description.chars().filter(|it| *it != '\0').take(MAX_PROSE_CHARS).collect();
    if description != document.description {
        remarks.push(format!("{whose} description was cut, as a hub takes {MAX_PROSE_CHARS} characters and no NUL."));
    }
    (document.name, document.description) = (name, description);
    remarks
}

pub fn line(text: &str, max_chars: usize) -> String {
    let cut: String = text.replace(char::is_control, " ").trim().chars().take(max_chars).collect();
    cut.trim_end().to_owned()
}
