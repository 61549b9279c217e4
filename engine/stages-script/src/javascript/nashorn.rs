//! What Nashorn's JavaScript has beyond the standard. `nashorn.js` has the methods.

use crate::program::Language;
use crate::source::{bare_code, dotted_names, is_in_name, is_within};

/// A name such as `org` or `java` alone may well be a variable.
const JAVA_NAMES: [&str; 23] = [
    "Java.type",
    "Java.extend",
    "Java.from",
    "Java.to",
    "JavaImporter",
    "Packages.java",
    "Packages.com",
    "Packages.org",
    "importClass",
    "importPackage",
    "java.io",
    "java.lang",
    "java.math",
    "java.net",
    "java.nio",
    "java.security",
    "java.sql",
    "java.text",
    "java.time",
    "java.util",
    "javax",
    "com.streamsets",
    "org.apache",
];

pub fn unsupported(source: &str) -> Option<&'static str> {
    let code = bare_code(source, Language::JavaScript);
    let names: Vec<_> = dotted_names(&code).collect();
    let makes_java =
        |pair: &[&str]| pair[0] == "new" && ["com.", "org.", "Packages."].iter().any(|it| pair[1].starts_with(it));
    let is_java = |name: &&str| JAVA_NAMES.iter().any(|java| is_within(name, java));
    if names.iter().any(is_java) || names.windows(2).any(makes_java) {
        return Some("A JavaScript that uses Java classes");
    }
    names.iter().any(|name| name.ends_with(".getInputStream")).then_some("A JavaScript that reads a whole file")
}

/// Turns `for each (x in y)` into a loop over `y`'s values, on the same lines.
pub fn without_for_each(source: &str) -> String {
    let code = bare_code(source, Language::JavaScript);
    let mut edits: Vec<_> = words(&code, "each").filter_map(|at| edits_of_loop(&code, at)).flatten().collect();
    edits.sort_unstable();
    let mut source = source.to_owned();
    for (start, end, text) in edits.into_iter().rev() {
        source.replace_range(start..end, text);
    }
    source
}

fn edits_of_loop(code: &str, each: usize) -> Option<[(usize, usize, &'static str); 3]> {
    let (before, after) = (code[..each].trim_end(), code[each + "each".len()..].trim_start());
    if !before.ends_with("for") || !after.starts_with('(') {
        return None;
    }
    let (open, mut depth) = (code.len() - after.len(), 0);
    let is_close = |byte: u8| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        depth == 0
    };
    let close = open + after.bytes().position(is_close)?;
    let within = open + words(&code[open..close], "in").next()?;
    Some([(each, each + "each".len(), ""), (within, within + "in".len(), "of __valuesOf("), (close, close, ")")])
}

/// Where the word stands by itself.
fn words<'a>(code: &'a str, word: &'a str) -> impl Iterator<Item = usize> {
    let is_whole =
        move |at: &usize| !code[..*at].ends_with(is_in_name) && !code[at + word.len()..].starts_with(is_in_name);
    code.match_indices(word).map(|(at, _)| at).filter(is_whole)
}
