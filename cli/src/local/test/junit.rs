//! Results as JUnit XML, which CI systems show.

use super::report::{Case, Report};

/// It has a suite for each file.
pub fn xml(report: &Report) -> String {
    let suites: String = report.tests.chunk_by(|one, next| one.file == next.file).map(suite).collect();
    let totals = totals(&report.tests);
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"millrace\" {totals}>\n{suites}</testsuites>\n"
    )
}

fn suite(cases: &[Case]) -> String {
    let (name, listed) = (escaped(&cases[0].file), cases.iter().map(case).collect::<String>());
    format!("  <testsuite name=\"{name}\" {}>\n{listed}  </testsuite>\n", totals(cases))
}

fn case(case: &Case) -> String {
    let (name, file, time) = (escaped(&case.result.name), escaped(&case.file), seconds(case.result.millis));
    let line = case.line.map(|line| format!(" line=\"{line}\"")).unwrap_or_default();
    let start = format!("    <testcase name=\"{name}\" classname=\"{file}\" file=\"{file}\"{line} time=\"{time}\"");
    let Some(first) = case.result.problems.first() else { return format!("{start}/>\n") };
    let (message, details) = (escaped(&first.summary), escaped(&case.details()));
    format!("{start}>\n      <failure message=\"{message}\">{details}</failure>\n    </testcase>\n")
}

fn totals(cases: &[Case]) -> String {
    let failures = cases.iter().filter(|case| !case.passed).count();
    let time = seconds(cases.iter().map(|case| case.result.millis).sum());
    format!("tests=\"{}\" failures=\"{failures}\" errors=\"0\" time=\"{time}\"", cases.len())
}

fn seconds(millis: u64) -> String {
    format!("{}.{:03}", millis / 1000, millis % 1000)
}

/// XML has no way at all to write most control characters.
fn escaped(text: &str) -> String {
    let is_illegal = |it: char| it.is_control() && !matches!(it, '\n' | '\t') || matches!(it, '\u{fffe}' | '\u{ffff}');
    quick_xml::escape::escape(text.replace(is_illegal, "\u{fffd}")).into_owned()
}
