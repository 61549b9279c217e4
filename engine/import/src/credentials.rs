//! Takes credentials out of a document that leaves the hub: from the places meant for them, and from any other text.

use std::sync::LazyLock;

use fancy_regex::Regex;
use millrace_model::secrets::{self, LEFT_OUT, REFERENCE_PREFIX, is_indirect, is_secret_name};
use millrace_model::{Catalog, Pipeline};
use serde_json::{Map, Value, json};

/// Each has a group `secret`. With a group `name`, it counts only if that is the name of a credential.
const SHAPES: [&str; 7] = [
    r"(?P<secret>-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*?)-----END [A-Z ]*PRIVATE KEY-----)",
    r"://[^\s/:@]*:(?P<secret>[^\s/]+)@",
    r"\b(?:Bearer|Basic) +(?P<secret>[\w.~+/-]*[0-9=][\w.~+/=-]*|[\w.~+/-]{16,})",
    r#"(?P<name>[\w.-]+)["']?\s*[:=]\s*"(?P<secret>(?:[^"\\\n]|\\.)+)""#,
    r#"(?P<name>[\w.-]+)["']?\s*[:=]\s*'(?P<secret>(?:[^'\\\n]|\\.)+)'"#,
    // Brackets, a backslash or a leading sign make it code or a pattern.
    r#"(?P<name>[\w.-]+)=(?P<secret>[^\s&;,"'()\[\]{}\\=.%$][^\s&;,"'()\[\]{}\\]*)(?:[\s&;,"']|$)"#,
    r#"(?m)(?P<name>[\w.-]+):[ \t]+(?P<secret>[^\s"'()\[\]{}]*[^\s"'()\[\]{},;])[ \t\r]*$"#,
];
/// One of these is in whatever a shape with no `name` matches, and in a reference.
const SIGNS: [&str; 5] = ["PRIVATE KEY", "@", "Bearer ", "Basic ", REFERENCE_PREFIX];
/// In a table's row, the columns that say what a value is, and those that hold it.
const NAMING_COLUMNS: [&str; 4] = ["name", "key", "field", "attribute"];
const VALUE_COLUMNS: [&str; 2] = ["value", "expression"];

static PATTERNS: LazyLock<[Regex; SHAPES.len()]> = LazyLock::new(|| SHAPES.map(compile));
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| compile(&format!(r"{REFERENCE_PREFIX}[\w-]+")));

/// The document as JSON, with [`LEFT_OUT`] for each credential.
pub fn without_credentials(pipeline: &Pipeline, catalog: &Catalog) -> Value {
    let mut pipeline = pipeline.clone();
    secrets::replace(&mut pipeline, catalog, |_| Some(LEFT_OUT.to_owned()));
    let mut document = json!(pipeline);
    scrub(&mut document);
    document
}

/// A reference means nothing away from the hub that made it.
pub fn drop_references(pipeline: &mut Pipeline, catalog: &Catalog) {
    secrets::replace(pipeline, catalog, |slot| secrets::referenced_id(&slot.value).map(|_| LEFT_OUT.to_owned()));
}

fn scrub(value: &mut Value) {
    match value {
        Value::String(text) => *text = scrubbed(text),
        Value::Array(items) => items.iter_mut().for_each(scrub),
        Value::Object(row) => {
            let is_credential = names_a_credential(row);
            for (column, value) in row {
                let is_literal = value.as_str().is_some_and(|text| !text.is_empty() && !is_indirect(text));
                if is_credential && is_literal && VALUE_COLUMNS.contains(&column.as_str()) {
                    *value = LEFT_OUT.into();
                }
                scrub(value);
            }
        }
        _ => {}
    }
}

fn names_a_credential(row: &Map<String, Value>) -> bool {
    NAMING_COLUMNS.iter().filter_map(|column| row.get(*column)?.as_str()).any(is_secret_name)
}

fn scrubbed(text: &str) -> String {
    if !may_hold_a_credential(text) {
        return text.to_owned();
    }
    let text = REFERENCE.replace_all(text, LEFT_OUT).into_owned();
    PATTERNS.iter().fold(text, |text, pattern| without_matches(&text, pattern))
}

/// Spares most texts the patterns, which take far longer.
fn may_hold_a_credential(text: &str) -> bool {
    let is_named = |(at, _)| {
        let before = text[..at].trim_end().trim_end_matches(['"', '\'']);
        before
            .rsplit(|letter: char| letter.is_whitespace() || ":=\"'".contains(letter))
            .next()
            .is_some_and(is_secret_name)
    };
    // The colon of `record:value` gives no value.
    let gives_a_value = |(at, sign): &(usize, &str)| {
        *sign == "=" || text[at + 1..].starts_with(|next: char| next.is_whitespace() || next == '"' || next == '\'')
    };
    let mut signs = text.match_indices('=').chain(text.match_indices(':')).filter(gives_a_value);
    SIGNS.iter().any(|sign| text.contains(sign)) || signs.any(is_named)
}

fn without_matches(text: &str, pattern: &Regex) -> String {
    let (mut kept, mut copied, mut searched) = (String::new(), 0, 0);
    while let Ok(Some(found)) = pattern.captures_from_pos(text, searched)
        && let Some(secret) = found.name("secret")
    {
        let is_named = found.name("name").is_none_or(|name| is_secret_name(name.as_str()));
        if is_named && !is_indirect(secret.as_str()) && !lies_between_literals(text, secret.start()) {
            kept.extend([&text[copied..secret.start()], LEFT_OUT]);
            (copied, searched) = (secret.end(), secret.end());
        } else {
            // What is no credential may hold one, as in `next=/login?token=x`.
            searched = secret.start();
        }
    }
    kept + &text[copied..]
}

/// Whether the quote before `start` ends a literal rather than opens one, as in `concat('token=', A, '&b')`.
fn lies_between_literals(text: &str, start: usize) -> bool {
    let (before, after) = text.split_at(start);
    let Some(quote) = before.chars().next_back().filter(|last| matches!(last, '\'' | '"')) else { return false };
    let line = before.rsplit('\n').next().unwrap_or_default();
    after.trim_start().starts_with([',', '+', ')', '}', '|']) && line.matches(quote).count().is_multiple_of(2)
}

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a test uses each pattern")
}
