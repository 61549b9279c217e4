//! Keeps the manual's list of functions in step with their declarations.

use millrace_record::expression;

const MANUAL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/expressions.md");
const MARKER: &str = "<!-- The rest is generated: UPDATE_DOCS=1 cargo test -p millrace-record manual -->\n";

fn reference() -> String {
    let quoted = |names: Vec<String>| names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ");
    let rows = expression::functions().into_iter().map(|function| {
        format!("| `{}({})` | {} |\n", function.name, function.parameters.join(", "), function.summary)
    });
    format!(
        "\n| Function | Gives |\n|---|---|\n{}\nConstants: {}.\n\nData Collector functions that Millrace lacks: {}.\n",
        rows.collect::<String>(),
        quoted(expression::constants().into_iter().map(|constant| constant.name).collect()),
        quoted(expression::unsupported_functions()),
    )
}

#[test]
fn the_manual_lists_every_function() {
    let manual = std::fs::read_to_string(MANUAL).unwrap();
    let (prose, listed) = manual.split_once(MARKER).expect("the manual has its marker");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(MANUAL, [prose, MARKER, &reference()].concat()).unwrap();
    } else {
        assert!(listed == reference(), "docs/expressions.md is stale. Run this test with UPDATE_DOCS=1");
    }
}
