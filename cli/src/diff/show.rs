//! A diff as text for people, and as JSON.

use millrace_model::Position;
use millrace_model::diff::{Diff, Line, Move, Part, Section, Status};
use serde_json::{Value, json};
use similar::TextDiff;

/// Of the unchanged lines of a script or a list, how many are shown beside a changed one.
const CONTEXT_LINES: usize = 2;
/// Past this, a long text is shown as replaced rather than compared further.
const PATIENCE: std::time::Duration = std::time::Duration::from_secs(2);

pub fn as_text([old, new]: [&str; 2], diff: &Diff) -> String {
    let mut blocks = vec![format!("--- {old}\n+++ {new}")];
    blocks.extend(diff.sections.iter().map(section_text));
    if !diff.moves.is_empty() {
        let at = |Position { x, y }| format!("{x}, {y}");
        let moves =
            diff.moves.iter().map(|Move { stage, from, to, .. }| format!("\n  {stage}: {} → {}", at(*from), at(*to)));
        blocks.push(format!("Moved on the canvas{}", moves.collect::<String>()));
    }
    let changes = match diff.change_count() {
        0 => "No changes".to_owned(),
        count => counted(count, "change"),
    };
    blocks.push(match diff.moves.len() {
        0 => format!("{changes}."),
        count => format!("{changes}; {} moved.", counted(count, "stage")),
    });
    blocks.join("\n\n")
}

pub fn as_json([old, new]: [&str; 2], diff: &Diff) -> Value {
    let section = |Section { part, title, status, lines }: &Section| {
        let (part, id) = identity(part);
        let lines = lines.iter().map(|Line { label, old, new }| json!({"setting": label, "old": old, "new": new}));
        json!({"part": part, "id": id, "title": title, "status": word(*status), "lines": lines.collect::<Value>()})
    };
    let moves = diff.moves.iter().map(|Move { stage, from, to, .. }| json!({"stage": stage, "from": from, "to": to}));
    json!({
        "old": old,
        "new": new,
        "changes": diff.change_count(),
        "sections": diff.sections.iter().map(section).collect::<Value>(),
        "moves": moves.collect::<Value>(),
    })
}

fn section_text(Section { part, title, status, lines }: &Section) -> String {
    let heading = match part {
        Part::Stage(id) if id == title => format!("Stage {id}"),
        Part::Stage(id) => format!("Stage {id} ({title})"),
        _ => title.clone(),
    };
    let status = if *status == Status::Changed { String::new() } else { format!(": {}", word(*status)) };
    format!("{heading}{status}{}", lines.iter().map(line_text).collect::<String>())
}

/// After a line break.
fn line_text(Line { label, old, new }: &Line) -> String {
    let sign = match (old, new) {
        (None, _) => '+',
        (_, None) => '-',
        _ => '~',
    };
    let sides = || [old, new].into_iter().flatten();
    if sides().any(|text| text.contains('\n')) {
        let [old, new] = [old, new].map(|side| side.as_deref().unwrap_or_default());
        return format!("\n  {sign} {label}:{}", by_lines(old, new));
    }
    let shown =
        |text: &String| if text.is_empty() || text.trim() != text { format!("“{text}”") } else { text.clone() };
    format!("\n  {sign} {label}: {}", sides().map(shown).collect::<Vec<_>>().join(" → "))
}

fn by_lines(old: &str, new: &str) -> String {
    let [old, new] = [old, new].map(|text| text.lines().collect::<Vec<_>>());
    let diff = TextDiff::configure().timeout(PATIENCE).diff_slices(&old, &new);
    let hunk = |steps: &Vec<_>| -> String {
        let changes = steps.iter().flat_map(|step| diff.iter_changes(step));
        changes.map(|change| format!("\n    {} {}", change.tag(), change.value())).collect()
    };
    match diff.grouped_ops(CONTEXT_LINES).as_slice() {
        [] => " only its line ends differ".to_owned(),
        hunks => hunks.iter().map(hunk).collect::<Vec<_>>().join("\n      …"),
    }
}

fn identity(part: &Part) -> (&'static str, Option<&String>) {
    match part {
        Part::Pipeline => ("pipeline", None),
        Part::Parameters => ("parameters", None),
        Part::Stage(id) => ("stage", Some(id)),
        Part::Links => ("links", None),
        Part::TestOrigin => ("test_origin", None),
        Part::Rule(id) => ("rule", Some(id)),
        Part::Test(name) => ("test", Some(name)),
    }
}

fn word(status: Status) -> &'static str {
    match status {
        Status::Added => "added",
        Status::Removed => "removed",
        Status::Changed => "changed",
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
