//! What a test expects, and how a run falls short of it.

use millrace_model::testing::{Expected, Names, PipelineTest, Probe, TestError};
use millrace_protocol::{TestDifference, TestProblem};
use millrace_record::Record;
use millrace_stage::{Json, json};

use super::align;
use super::compare::{Comparer, Mismatch};
use super::flow::{Seen, SeenError};
use super::notation::{self, Typing};
use super::sketch::Sketch;
use super::stand_in::NO_ANSWER;

const MAX_LISTED: usize = 20;
const MAX_SHOWN_CHARS: usize = 400;
/// In any order, each item is compared with each.
const MAX_UNORDERED: usize = 500;

pub struct Expectations {
    /// Each with the name that the test gives it.
    places: Vec<(String, Probe, Expected<Sketch>)>,
    errors: Expected<ErrorSketch>,
    failure: Option<ErrorSketch>,
    comparer: Comparer,
    any_order: bool,
}

struct ErrorSketch {
    written: TestError,
    record: Option<Sketch>,
}

/// One item of a list that a test expects.
trait Item {
    type Actual;
    const NOUN: &str;

    fn mismatches(&self, actual: &Self::Actual, comparer: &Comparer) -> Vec<Mismatch>;
    fn written(&self) -> Json;
    fn shown(actual: &Self::Actual) -> Json;
}

impl Expectations {
    pub fn read(test: &PipelineTest, names: &Names) -> Result<Self, String> {
        let mut places = Vec::new();
        for (name, records) in &test.expect {
            let records = sketched(records, Sketch::read).map_err(|fault| format!("Expected at `{name}`, {fault}"))?;
            places.push((name.clone(), names.probe(name)?, records));
        }
        let errors = sketched(test.errors.as_ref().unwrap_or(&Expected::Each(Vec::new())), ErrorSketch::read);
        let failure = test.fails.as_ref().map(ErrorSketch::read).transpose();
        Ok(Self {
            places,
            errors: errors.map_err(|fault| format!("Expected {fault}"))?,
            failure: failure.map_err(|fault| format!("Expected failure, {fault}"))?,
            comparer: Comparer::of(test)?,
            any_order: test.any_order,
        })
    }

    pub fn probes(&self) -> Vec<Probe> {
        self.places.iter().map(|(_, probe, _)| probe.clone()).collect()
    }

    pub fn judge(&self, seen: &Seen) -> Vec<TestProblem> {
        // After a failure that is not the expected one, whatever else is amiss only follows from it.
        let mut problems = self.judge_ending(seen).map_or_else(|| self.judge_records(seen), |problem| vec![problem]);
        for problem in &mut problems {
            problem.unlisted = problem.differences.len().saturating_sub(MAX_LISTED);
            problem.differences.truncate(MAX_LISTED);
        }
        problems
    }

    /// With all of their differences.
    pub fn judge_records(&self, seen: &Seen) -> Vec<TestProblem> {
        let places = self.places.iter().zip(&seen.records);
        let at_places = places.filter_map(|((name, _, expected), actual)| self.judge_list(name, expected, actual));
        at_places.chain(self.judge_list("errors", &self.errors, &seen.errors)).collect()
    }

    fn judge_ending(&self, seen: &Seen) -> Option<TestProblem> {
        let Some((failure, reason)) = &seen.failure else {
            return self.failure.as_ref().map(|_| "The run was to fail, and it did not.".to_owned().into());
        };
        let place = failure.stage.as_ref().map(|stage| format!(" at `{stage}`")).unwrap_or_default();
        let (summary, differences) = match self.failure.as_ref().filter(|_| failure.code != NO_ANSWER) {
            Some(expected) => {
                let mismatches =
                    Some(expected.mismatches(failure, &self.comparer)).filter(|found| !found.is_empty())?;
                let differences = mismatches.into_iter().map(|mismatch| difference("failure", mismatch));
                ("The run failed in another way than expected.".to_owned(), differences.collect())
            }
            None => {
                let whole =
                    Mismatch { field: String::new(), expected: None, actual: Some(ErrorSketch::shown(failure)) };
                (format!("The run failed{place}. {reason}"), vec![difference("failure", whole)])
            }
        };
        Some(TestProblem { summary, differences, unlisted: 0 })
    }

    fn judge_list<T: Item>(&self, name: &str, expected: &Expected<T>, actual: &[T::Actual]) -> Option<TestProblem> {
        let (noun, wanted, came) = (T::NOUN, expected.count(), actual.len() as u64);
        let miscount = (wanted != came).then(|| {
            format!("{name}: expected {wanted} {noun}{}, and got {came}.", if wanted == 1 { "" } else { "s" })
        });
        let Expected::Each(items) = expected else { return miscount.map(TestProblem::from) };
        if self.any_order && items.len().max(actual.len()) > MAX_UNORDERED {
            let excess = || format!("{name}: at most {MAX_UNORDERED} {noun}s can be compared in any order.");
            return Some(miscount.unwrap_or_else(excess).into());
        }
        let mismatches = |e: usize, a: usize| items[e].mismatches(&actual[a], &self.comparer);
        let fits = |e, a| mismatches(e, a).is_empty();
        let align = if self.any_order { align::in_any_order } else { align::in_order };
        let mut differences = Vec::new();
        for (e, a) in align(items.len(), actual.len(), fits) {
            let found = e.zip(a).map(|(e, a)| mismatches(e, a)).unwrap_or_else(|| {
                let (expected, actual) = (e.map(|e| items[e].written()), a.map(|a| T::shown(&actual[a])));
                vec![Mismatch { field: String::new(), expected, actual }]
            });
            let item = format!("{noun} {}", e.or(a).unwrap_or_default() + 1);
            differences.extend(found.into_iter().map(|mismatch| difference(&item, mismatch)));
        }
        let summary = miscount.unwrap_or_else(|| format!("{name}: the {noun}s are not as expected."));
        (!differences.is_empty()).then_some(TestProblem { summary, differences, unlisted: 0 })
    }
}

fn sketched<W, T: Item>(written: &Expected<W>, read: fn(&W) -> Result<T, String>) -> Result<Expected<T>, String> {
    let read = |(at, item)| read(item).map_err(|fault| format!("{} {}, {fault}", T::NOUN, at + 1));
    match written {
        Expected::Count(count) => Ok(Expected::Count(*count)),
        Expected::Each(items) => items.iter().enumerate().map(read).collect::<Result<_, _>>().map(Expected::Each),
    }
}

fn difference(item: &str, Mismatch { field, expected, actual }: Mismatch) -> TestDifference {
    let text = |value: Json| {
        let text = value.to_string();
        text.char_indices().nth(MAX_SHOWN_CHARS).map_or_else(|| text.clone(), |(end, _)| format!("{}…", &text[..end]))
    };
    let field = Some(field).filter(|field| !field.is_empty());
    TestDifference { item: item.to_owned(), field, expected: expected.map(text), actual: actual.map(text) }
}

impl Item for Sketch {
    type Actual = Record;
    const NOUN: &str = "record";

    fn mismatches(&self, actual: &Record, comparer: &Comparer) -> Vec<Mismatch> {
        comparer.mismatches(self, actual)
    }

    fn written(&self) -> Json {
        self.written.clone()
    }

    fn shown(actual: &Record) -> Json {
        notation::value(&actual.value, Typing::Loose)
    }
}

impl ErrorSketch {
    fn read(written: &TestError) -> Result<Self, String> {
        Ok(Self { written: written.clone(), record: written.record.as_ref().map(Sketch::read).transpose()? })
    }
}

impl Item for ErrorSketch {
    type Actual = SeenError;
    const NOUN: &str = "error";

    fn mismatches(&self, actual: &SeenError, comparer: &Comparer) -> Vec<Mismatch> {
        let TestError { stage, code, message, record } = &self.written;
        let parts = [
            ("stage", stage.as_ref().filter(|_| *stage != actual.stage), json!(actual.stage)),
            ("code", code.as_ref().filter(|code| **code != actual.code), json!(actual.code)),
            ("message", message.as_ref().filter(|part| !actual.message.contains(*part)), json!(actual.message)),
        ];
        let mismatch = |(field, wanted, actual): (&str, Option<_>, _)| {
            Some(Mismatch { field: field.to_owned(), expected: Some(json!(wanted?)), actual: Some(actual) })
        };
        let of_record = match (&self.record, &actual.record) {
            (Some(sketch), Some(record)) => comparer.mismatches(sketch, record),
            (Some(_), None) => vec![Mismatch { field: "record".to_owned(), expected: record.clone(), actual: None }],
            (None, _) => Vec::new(),
        };
        parts.into_iter().filter_map(mismatch).chain(of_record).collect()
    }

    fn written(&self) -> Json {
        json!(self.written)
    }

    fn shown(SeenError { stage, code, message, record }: &SeenError) -> Json {
        let (code, message) = (Some(code.clone()), Some(message.clone()));
        json!(TestError { stage: stage.clone(), code, message, record: record.as_ref().map(Sketch::shown) })
    }
}
