//! Paths with wildcards and filters, which pick any number of a record's fields.

use std::borrow::Cow;

use millrace_model::Scope;
use millrace_model::path::{PathError, Segment};

use super::{FieldPath, Step};
use crate::expression::{Context, Environment, EvaluationError, Expression};
use crate::java::Regex;
use crate::{Record, Value};

const WILDCARDS: [char; 2] = ['*', '?'];
const REGEX_MARKS: [char; 8] = ['.', '(', '|', '+', '{', '\\', '^', '$'];

/// `/*` is any key and `[*]` any index. Inside a name, `*` is one or more word characters and `?` exactly one.
/// `[${…}]` keeps the fields for which an expression holds.
#[derive(Debug, Clone)]
pub struct PathPattern(Kind);

#[derive(Debug, Clone)]
enum Kind {
    Plain(FieldPath),
    Steps(Vec<Matcher>),
    /// Data Collector takes a wildcard path as a regular expression over listed paths, so `/(a|b)/*` works.
    Listed(Regex),
}

#[derive(Debug, Clone)]
enum Matcher {
    AnyKey,
    /// The name itself, or one that matches it as a pattern.
    Key(String, Option<Regex>),
    Index(std::ops::RangeInclusive<usize>),
    Filter(Expression),
}

impl PathPattern {
    pub fn compile(text: &str, environment: &Environment) -> Result<PathPattern, PathError> {
        let segments = millrace_model::path::parse(text)?;
        if !segments.iter().any(|segment| matches!(segment, Segment::Filter(_))) {
            if !text.contains(WILDCARDS) {
                return FieldPath::parse(text).map(PathPattern::from);
            }
            if text.contains(REGEX_MARKS)
                && !text.contains(['\'', '"'])
                && let Ok(regex) = Regex::compile(&listed_regex(text))
            {
                return Ok(PathPattern(Kind::Listed(regex)));
            }
        }
        let matchers = segments.into_iter().map(|segment| {
            Ok(match segment {
                Segment::Key(name) if name == "*" => Matcher::AnyKey,
                Segment::Key(name) => {
                    let is_pattern = name.contains(WILDCARDS) || name.contains(REGEX_MARKS);
                    let regex = is_pattern.then(|| Regex::compile(&name_regex(&name)).ok()).flatten();
                    Matcher::Key(name, regex)
                }
                Segment::Index(index) => Matcher::Index(index..=index),
                Segment::AnyIndex => Matcher::Index(0..=usize::MAX),
                Segment::AnyDigit => Matcher::Index(0..=9),
                Segment::Filter(filter) => Matcher::Filter(
                    Expression::compile(&filter, environment, Scope::Field)
                        .map_err(|error| PathError::new(text, error.to_string()))?,
                ),
            })
        });
        Ok(PathPattern(Kind::Steps(matchers.collect::<Result<_, PathError>>()?)))
    }

    /// The one path that a pattern without wildcards or filters stands for.
    #[inline]
    pub fn as_path(&self) -> Option<&FieldPath> {
        match &self.0 {
            Kind::Plain(path) => Some(path),
            Kind::Steps(_) | Kind::Listed(_) => None,
        }
    }

    /// Patterns for the maps and lists on the way to what a wildcard picks, which are there even if it picks nothing.
    pub fn ancestors(&self) -> Vec<PathPattern> {
        let Kind::Steps(matchers) = &self.0 else { return Vec::new() };
        let steps = (1..matchers.len()).filter(|&at| !matches!(matchers[at], Matcher::Filter(_)));
        steps.map(|at| PathPattern(Kind::Steps(matchers[..at].to_vec()))).collect()
    }

    /// The matching paths, in the record's order. A plain path costs nothing, and matches even when it is absent.
    pub fn matches(&self, record: &Record) -> Result<Cow<'_, [FieldPath]>, EvaluationError> {
        let mut found = Vec::new();
        match &self.0 {
            Kind::Plain(path) => return Ok(std::slice::from_ref(path).into()),
            Kind::Steps(matchers) => search(matchers, record, &record.value, &mut Vec::new(), &mut found)?,
            Kind::Listed(regex) => {
                for path in record.paths() {
                    if regex.matches(&path.to_string())? {
                        found.push(path);
                    }
                }
            }
        }
        Ok(found.into())
    }
}

impl From<FieldPath> for PathPattern {
    fn from(path: FieldPath) -> Self {
        PathPattern(Kind::Plain(path))
    }
}

fn search(
    matchers: &[Matcher],
    record: &Record,
    value: &Value,
    steps: &mut Vec<Step>,
    found: &mut Vec<FieldPath>,
) -> Result<(), EvaluationError> {
    // Filters take no step, so they are not recursed over: only the record's depth bounds the stack.
    let mut matchers = matchers.iter();
    let matcher = loop {
        match matchers.next() {
            Some(Matcher::Filter(filter)) => {
                if !filter.bool_in(Context::field(record, &steps.as_slice().into()))? {
                    return Ok(());
                }
            }
            Some(matcher) => break matcher,
            None => {
                found.push(steps.as_slice().into());
                return Ok(());
            }
        }
    };
    for (step, child) in value.children() {
        let matched = match (matcher, &step) {
            (Matcher::AnyKey, Step::Key(_)) => true,
            (Matcher::Key(name, None), Step::Key(key)) => key == name,
            (Matcher::Key(name, Some(regex)), Step::Key(key)) => key == name || regex.matches(key)?,
            (Matcher::Index(range), Step::Index(index)) => range.contains(index),
            _ => false,
        };
        if matched {
            steps.push(step);
            search(matchers.as_slice(), record, child, steps, found)?;
            steps.pop();
        }
    }
    Ok(())
}

fn name_regex(name: &str) -> String {
    name.replace('[', r"\[").replace(']', r"\]").replace('*', r"\w+").replace('?', r"\w")
}

fn listed_regex(path: &str) -> String {
    let pieces: Vec<_> = path.replace("[*]", r"[\d+]").split("/*").map(name_regex).collect();
    pieces.join(r"/[^/\[]+")
}
