//! The script stages, with real interpreters: `SERVICES=groovy scripts/services`, and the machine's Python.

mod evaluators;
mod examples;
mod groovy;
mod importing;
mod javascript;
mod origins;
mod processes;
mod python;
mod python_2;
mod shell;
mod trials;
mod types;

use std::cell::OnceCell;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use millrace_model::{Issue, Pipeline, Stage};
use millrace_stage::{Json, json};
use millrace_trials::{Bench, pipeline, stage};

fn bench() -> Bench {
    Bench::new(millrace_stages_script::stages())
}

/// The tests that start a JVM run one at a time, since several at once can outlast a trial's patience.
fn take_turns(language: &str) {
    static JVM: Mutex<()> = Mutex::new(());
    thread_local!(static TURN: OnceCell<MutexGuard<'static, ()>> = const { OnceCell::new() });
    if language.starts_with("groovy") {
        TURN.with(|turn| _ = turn.get_or_init(|| JVM.lock().unwrap_or_else(PoisonError::into_inner)));
    }
}

/// A bench whose feed has these records.
fn fed(values: impl IntoIterator<Item = Json>) -> Bench {
    let bench = bench();
    bench.feed.add_json(values);
    bench
}

/// From the feed to the sink, with events on.
fn evaluating(language: &str, settings: Json) -> Pipeline {
    take_turns(language);
    let evaluator = Stage { events: true, ..stage(&format!("{language}_evaluator"), settings) };
    pipeline([stage("feed", Json::Null), evaluator, stage("sink", Json::Null)])
}

/// To the sink, with events on.
fn producing(language: &str, settings: Json) -> Pipeline {
    take_turns(language);
    pipeline([Stage { events: true, ..stage(&format!("{language}_origin"), settings) }, stage("sink", Json::Null)])
}

/// What a script makes of one record.
#[track_caller]
fn evaluate(language: &str, settings: Json, value: Json) -> Json {
    let bench = fed([value]);
    bench.run(&evaluating(language, settings));
    assert_eq!(errors(&bench), []);
    bench.sink.values().remove(0)
}

/// The code and the message of each error record.
fn errors(bench: &Bench) -> Vec<(String, String)> {
    bench.errors().into_iter().map(|stored| (stored.error.code, stored.error.message)).collect()
}

/// The code and the message with which a run on one record fails.
#[track_caller]
fn failure_of(language: &str, settings: Json) -> (String, String) {
    let ran = fed([json!({})]).try_run(&evaluating(language, settings));
    (ran.failure().code.clone(), ran.failure().message.clone())
}

/// The one issue that explicit validation finds.
#[track_caller]
fn issue_of(bench: &Bench, pipeline: &Pipeline) -> Issue {
    let mut verdict = bench.validate_explicitly(pipeline);
    assert_eq!(verdict.issues.len(), 1, "{verdict:?}");
    verdict.issues.remove(0)
}

/// Where a library's uploads go.
fn uploads(bench: &Bench, library: &str) -> PathBuf {
    let folder = bench.path().join("external").join(library);
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in: {text}");
}

#[test]
fn the_definitions_make_forms_that_work() {
    millrace_trials::definitions::check(millrace_stages_script::stages());
}

#[test]
fn all_that_could_lead_a_secret_elsewhere_is_an_address() {
    for entry in millrace_stages_script::stages() {
        for field in &entry.definition.fields {
            let is_address = ["script", "init_script", "destroy_script", "parameters"].contains(&field.name.as_str());
            assert!(field.address || !is_address, "{}, {}", entry.about.label, field.name);
        }
    }
}
